"""Blind readings: people, or a model, judge two unnamed snippets for each query and document."""
