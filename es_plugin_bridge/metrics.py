"""What is counted, in Prometheus' default registry, and the log of our own failures."""

import logging

from prometheus_client import Counter, Histogram

log = logging.getLogger("snippetizer.bridge")

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

REQUESTS = Counter("snippetizer_requests", "Requests that the proxy answered.", ["kind", "status"])
SEARCH_SECONDS = Histogram("snippetizer_search_seconds", "Searches that ask for snippets, in all.", buckets=_BUCKETS)
ENRICH_SECONDS = Histogram("snippetizer_enrich_seconds", "The part of that spent on snippets.", buckets=_BUCKETS)
SNIPPETS = Counter("snippetizer_snippets", "Snippets made.", ["method", "fallback_reason"])
FAILURES = Counter("snippetizer_failures", "Failures that cost a search its snippets, or worse.", ["stage"])
DROPPED_EVENTS = Counter("snippetizer_dropped_events", "An experiment's events that could not be logged.")


def failed(stage: str, message: str, *, trace: bool = False) -> None:
    """Counts and logs a failure. `message` must hold no credential, query or text."""
    FAILURES.labels(stage).inc()
    log.warning("%s: %s", stage, message, exc_info=trace)
