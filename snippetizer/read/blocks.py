"""The form that every format is read into: one block a line, led by a control character that gives its kind."""

import re
from enum import StrEnum


class Kind(StrEnum):
    """What a block is. The value leads its line; an item's is repeated once for each level of its list."""

    PROSE = ""
    HEADING = "\x01"
    ITEM = "\x02"
    ROW = "\x03"
    CODE = "\x04"
    ASIDE = "\x05"


MARKERS = "".join(Kind)
CELL_BREAK = " | "
FOOTNOTE = re.compile(
    r"(?:(?<=[.,;\"”])|(?<=\.\)))"
    r"(?:\^?\[(?:\d{1,3}|[a-z]|note \d+|[a-z ]{1,25}(?: needed|\?)|vague|dubious[^]]{0,10}|update)\]){1,9}(?![^\sA-Z])"
)
"""The marks of footnotes, and the tags of a wiki's editors, but not an index such as `parse(x)[0]`."""
INLINE_CODE = re.compile(r"`(?! *`)[^`]{1,300}+`")
