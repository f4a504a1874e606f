"""Datasets, networks, the training loop and export."""
