"""What stands round an article and is not part of it: datelines, bylines, captions and pointers elsewhere."""

import re

_PLACE = r"[A-Z][\w.'’-]*+(?:,? (?:[A-Z][\w.'’-]*+|de|del|el|of|the|and|\d{1,2}\b)){0,6}"
_DASH = r"(?:--+|[-–—])"
_AGENCY = r"(?:AFP|AP|Bloomberg|CNN\w*|Reuters|UPI)"
_DATELINE = re.compile(
    rf"(?:{_PLACE},? *)?\( ?(?:{_AGENCY} ?\) *(?:{_DASH}|:)?|[A-Z][\w.&' ]{{1,30}}\) *{_DASH}) *"
    rf"|\([A-Z][\w.&' ]{{1,30}}\)(?=[A-Z\"“])|\( ?(?:cnn|reuters|ap) ?\) *{_DASH}? *"
    rf"|(?!NOTE|WARNING|MYTH|FALSE|NOT|DO|NEVER)[A-Z][A-Z.'’]{{2,}}(?: [A-Z.'’]{{2,}}){{0,2}}, "
    rf"{_PLACE} *(?:--|[–—]|- ) *"
)
_ASIDE = re.compile(
    r"(?:By|BY|Written by|Posted by)(?: [A-Z][\w.'’-]*+,?| and| for| in| the| of){1,10}\.?$"
    r"|(?i:by ?\.?$|(?:last )?(?:updated|published|posted|created)(?: on| at)? ?(?::|\d)"
    r"|(?:photo(?:graph)?|image|picture|caption|credit|source|read(?: more)?|related|watch|see also|more|opinion"
    r"|editor ?['’]s note) ?:"
    r"|(?:figure|fig\.) \d+ ?[:.]|scroll down for|click here|e-?mail to a friend|all about |follow (?:us|@)"
    r"|copyright (?:©|\d)|©|all rights reserved|advertisement\W*$|share this|\d\d:\d\d [a-z]{3}\b)"
)
_ASIDE_SIGNS = (
    "contributed to this",
    "( pictured )",
    "( left )",
    "( right )",
    "(left)",
    "(right)",
    "( file photo )",
    "(file photo)",
    "(Photo",
    "Getty Images",
)


def dateline_length(sentence: str) -> int:
    """How many characters at the start of a sentence are a dateline."""
    match = _DATELINE.match(sentence, 0, 120)
    return match.end() if match and any(map(str.isalnum, sentence[match.end() :])) else 0


def is_aside(sentence: str) -> bool:
    """Whether a sentence is a byline, a caption, a date stamp or a pointer to something else."""
    if sentence.endswith("»") and "«" not in sentence:
        return True
    return _ASIDE.match(sentence, 0, 200) is not None or any(map(sentence.__contains__, _ASIDE_SIGNS))
