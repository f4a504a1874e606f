"""JSON as the engine reads and writes it.

A number with a fraction or an exponent stays as it was spelt, in a `msgspec.Raw`: `_source` holds whatever was indexed,
and `1.10` or thirty digits of a price must reach the caller unchanged.
"""

import json
from typing import Any, NoReturn

import msgspec

Json = dict[str, Any]
_MAX_SEARCHES = 1000

encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(dict, float_hook=msgspec.Raw).decode


def parse_reply(raw: bytes) -> Json | None:
    """The object in `raw`, or None if there is none to be read."""
    try:
        return _decode(raw)
    except (ValueError, RecursionError):
        return None


def parse_request(raw: bytes) -> Json | None:
    """The same, but as strict as the engine: to rewrite a body that it would refuse would hide its error."""
    try:
        body = json.loads(raw.decode(), parse_float=msgspec.Raw, parse_constant=_refuse, object_pairs_hook=_unique)
        encode(body)  # half a surrogate pair can be read, but not written again
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("duplicate key")
    return members


def split_msearch(raw: bytes) -> list[tuple[bytes, bytes]] | None:
    """Each search's header line and body line, or None if the engine must judge what they are.

    Engines disagree on whether a blank first line is a header. U+2028 is not a line break here.
    """
    *lines, rest = raw.split(b"\n")
    if rest or not lines or not lines[0].strip() or len(lines) > 2 * _MAX_SEARCHES:
        return None
    if len(lines) % 2 and not lines[-1].strip():
        lines.pop()
    return None if len(lines) % 2 else list(zip(lines[::2], lines[1::2], strict=True))


def as_object(value: Any) -> Json:
    """`value` if it is an object, else an empty one: any part of a request or a reply may be missing or wrong."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """The engine takes a lone value wherever it takes a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_text(value: Any) -> str:
    """A string or a number, as the engine would analyse it. Anything else is no text."""
    if isinstance(value, str):
        return value
    return encode(value).decode() if type(value) in (int, float, msgspec.Raw) else ""


def as_count(value: Any, default: int) -> int:
    """A whole number that is not negative, which the engine also takes in quotes."""
    text = as_text(value)
    return int(text) if text.isdecimal() and len(text) < 12 else default
