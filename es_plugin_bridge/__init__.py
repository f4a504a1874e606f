"""Snippets in front of Elasticsearch and OpenSearch."""
