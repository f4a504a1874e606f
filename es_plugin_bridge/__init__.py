"""Snippets in front of Elasticsearch and OpenSearch."""

from .wrapper import add_snippets, with_snippets

__all__ = ["add_snippets", "with_snippets"]
