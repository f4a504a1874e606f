"""Runs a model folder on ONNX Runtime, without torch."""
