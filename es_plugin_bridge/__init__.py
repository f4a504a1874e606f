"""Snippets in front of Elasticsearch and OpenSearch."""

from .experiment import Experiment
from .wrapper import add_snippets, with_snippets

__all__ = ["Experiment", "add_snippets", "with_snippets"]
