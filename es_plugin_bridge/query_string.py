"""The words in a Lucene query string, without its operators and what it negates."""

import re
from collections import defaultdict

_TOKEN = re.compile(
    r"""
      (?P<phrase> "(?:\\.|[^"\\])*+" ) (?P<slop> ~\d* )?
    | (?P<open> \( ) | (?P<close> \) )
    | (?P<negation> [-!](?=\S) | NOT(?=[\s(]) )
    | (?P<field> (?:\\.|[\w.*@-])++ ) :
    | (?P<dropped> [\[{][^\[\]{}]*+[\]}] | /(?:\\.|[^/\\\s])++/(?!\S) | [<>]\S*+ )
    | [~^][\d.]*+ | (?:AND|OR)(?!\S) | [-!+&|"]
    | (?P<word> (?:\\.|[^\s()"|~^])++ )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def words_by_field(query: str, *, simple: bool) -> dict[str | None, str]:
    """What `query` looks for in each field that it names, and under None in the default fields.

    Phrases keep their quotes, and an unfinished word its `*`. The `simple` syntax has no field names.
    """
    found = defaultdict(list)
    groups: list[tuple[str | None, bool]] = [(None, False)]
    field, negated = groups[-1]
    for token in _TOKEN.finditer(query):
        text = _ESCAPE.sub(r"\1", token["phrase"] or token["word"] or token["field"] or "")
        if token["negation"]:
            negated = True
        elif token["field"] and not simple:
            field = text
        elif token["open"]:
            groups.append((field, negated))
        elif text or token["dropped"] or token["close"]:
            if token["close"] and len(groups) > 1:
                groups.pop()
            if text.strip('*" ') and not negated and field != "_exists_":
                found[field].append(text.strip('"') if token["slop"] else text)
            field, negated = groups[-1]
    return {name: " ".join(words) for name, words in found.items()}
