"""Turns a stored value into sentences that keep their offsets."""

from .blocks import Kind
from .page import Page, Sentence, split_sentences

__all__ = ["Kind", "Page", "Sentence", "split_sentences"]
