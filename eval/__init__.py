"""Measures, comparisons, experiments and benchmarks."""
