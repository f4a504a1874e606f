import re

import pytest

from snippetizer.check import broken_rule
from snippetizer.query import Query


def rule(marked, query="", limit=160, text=None):
    """The rule broken by keeping the {bracketed} runs of a sentence."""
    sentence, sources = "", []
    for number, part in enumerate(re.split("[{}]", marked)):
        if number % 2:
            sources.append((len(sentence), len(sentence) + len(part)))
        sentence += part
    code = [match.span() for match in re.finditer("store prune now", sentence)]
    text = text or " ".join(sentence[start:end] for start, end in sources) + "."
    return broken_rule(Query.parse(query), sentence, text, sources, limit=limit, code=code)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{The port will} not {close}.", "negation"),
        ("The minister denied that {the port would close}.", "negation"),
        ("The claim that {the port will close} is false.", "attribution"),
        ("{The ferry sails at nine} if the wind drops.", "condition"),
        ("Unless it rains, {the ferry sails}.", "condition"),
        ("{Parking is free} only on Sundays.", "condition"),
        ("{Lee} allegedly {took the money}.", "hedge"),
        ("{Lee is the} former {mayor}.", "hedge"),
        ("It is unclear whether {the port is safe}.", "hedge"),
        ("{Lee took the money}, prosecutors said.", "attribution"),
        ("Rivals claim that {Lee took the money}.", "attribution"),
        ("{Fares fall by} up to {40 percent}.", "bound"),
        ("{The pier cost} as much as {$4 million}.", "bound"),
        ("{The pier cost $4} million.", "number"),
        ("{The rent is £300} a week.", "number"),
        ("{Pass verify}=False to skip it.", "code"),
        ("{Run store prune} now to tidy up.", "code"),
        ('{Lee said "the port is} far from {safe"}.', "quotation"),
        ('"{The port is a disgrace}," Lee said.', "speaker"),
        ("{The port opened (in May}, 1990).", "balance"),
        ("{The port opened and} then shut.", "ending"),
        ("Myth: {The ferry runs all night}.", "lead-in"),
        ("Did {the port shut}?", "question"),
        ("{Lee} sold the boat that {sank in May}.", "subject"),
        ("{The alarm sounds} when smoke reaches it.", "condition"),
        ("According to the lawsuit, {Lee took the money}.", "attribution"),
        ("Neither the port nor {the city}, which owns it, {wants a ferry}.", "negation"),
        ("{Fares rose} by 3 {to 5 percent}.", "number"),
        ("{The port is} mainly {paid for by the city}.", "hedge"),
        ("{It was the worst flood} since 1953.", "bound"),
        ("{Lee took the money}, according to court documents.", "attribution"),
        ("{When the light is green}, the gate is open; {boats must wait}.", "splice"),
        ("There is no evidence, the port said, that {Lee took the money}.", "negation"),
        ("So far nothing shows, even on film, that {Lee took the money}.", "negation"),
        ("{Pay in cash}, or show a season ticket.", "alternative"),
    ],
)
def test_a_draft_that_changes_the_meaning_is_refused_by_name(marked, expected):
    assert rule(marked) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "{The port shut}, although the mayor did not want it to.",
        "{Lee}, who may retire, {opened the port}.",
        "{The port shut on Monday}, police said.",
        "{The ferry sails}; the bus runs if it is dry.",
        "{The ferry sails} even if it rains.",
        "{The port opened} in May {with two cranes}.",
        "{The port has been shut} since the flood.",
        "{The pier is 300 yards long}, or about 270 metres.",
        "{The pier cost $4 million} and took about 3 years.",
        '{Lee said "the port is safe"} on Monday.',
    ],
)
def test_a_word_may_go_with_its_own_clause(marked):
    assert rule(marked) is None


def test_only_quoted_words_may_be_put_in_quotation_marks():
    assert rule('"Never again" -- {those were her words} at the pier.', text='"Those were her words."') == "quotation"
    assert rule('"It is late and {the port is shut}" was on the sign.', text='"The port is shut."') is None


def test_a_draft_keeps_the_limit_and_the_query():
    marked = "{The ferry sails} to Oban Bay."
    assert rule(marked, limit=10) == "limit"
    assert rule(marked, query="Oban Bay") == "query"
    assert rule(marked, query="where does the ferry go?") is None


def test_the_model_may_write_a_negation_that_is_there_but_not_add_one():
    assert rule("{The port will} not {close}.", text="The port will not close.") is None
    assert rule("{The port will close}.", text="The port will not close.") == "added-negation"
