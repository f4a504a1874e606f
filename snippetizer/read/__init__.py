"""Turns a stored value into sentences that keep their offsets."""

from .blocks import FOOTNOTE, INLINE_CODE, Kind
from .page import Page, Sentence, split_sentences

__all__ = ["FOOTNOTE", "INLINE_CODE", "Kind", "Page", "Sentence", "split_sentences"]
