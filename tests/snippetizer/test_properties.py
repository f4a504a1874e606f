import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from snippetizer import Document, Snippetizer, Span
from snippetizer.snippet import METHODS

PIECES = [
    *("ferry", "The", "not", "if", "said", "Myth:", "He", "But", "Ann Lee", "up to 5", "(CNN) --", "ß", "İ", "港"),
    *("<p>", "</p>", "<li>", "<pre>", "<td>", "<script>", "&amp;", "&#1;", "# ", "- ", "```", "`", "**", "[a](b)"),
    *("| ", "👩‍👧"),
    *(" ", " ", " ", ". ", ", ", ":", '"', "(", ")", "-\n", "\n", "\n\n", "\r", "\xad", "\u0301", "\x02", "\ud800"),
]  # fmt: skip
TEXT = st.one_of(st.text(max_size=200), st.lists(st.sampled_from(PIECES), max_size=80).map("".join))
QUERY = st.one_of(st.text(max_size=12), st.lists(st.sampled_from(PIECES), max_size=4).map(" ".join))
LIMIT = st.one_of(st.integers(1, 60), st.integers(60, 300))
SPAN = st.builds(Span, st.integers(-1, 3), st.integers(-5, 300), st.integers(-5, 300))
DOCUMENT = st.builds(
    Document,
    st.lists(TEXT, max_size=2),
    title=st.none() | QUERY,
    format=st.sampled_from(["auto", "text", "html"]),
    matches=st.lists(SPAN, max_size=2),
)
SNIPPETIZER = Snippetizer()


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(query=QUERY, document=DOCUMENT, limit=LIMIT, prefix=st.booleans())
def test_a_snippet_keeps_its_limit_and_its_spans_lie_inside_their_strings(method, query, document, limit, prefix):
    [snippet] = SNIPPETIZER.snippets(query, [document], method=method, max_chars=limit, prefix=prefix)
    assert method == "first-query-sentence" or len(snippet.text) <= limit
    assert snippet.fallback_reason != "error"
    done = 0
    for start, end in snippet.highlights:
        assert done <= start < end <= len(snippet.text)
        done = end
    for span in snippet.evidence:
        assert 0 <= span.start < span.end <= len(document.texts[span.value])
    assert not snippet.truncated or "…" in snippet.text


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(query=QUERY, text=TEXT, limit=LIMIT)
def test_a_snippet_is_never_empty_while_there_is_text(query, text, limit):
    assume(any(character.isprintable() and not character.isspace() for character in text))
    [snippet] = SNIPPETIZER.snippets(query, [Document(text, format="text")], method="extractive", max_chars=limit)
    assert snippet.text.strip()


@pytest.mark.parametrize(
    "unit",
    [
        '<a x="',
        "<!--",
        "<p hidden>",
        "[",
        "[a](",
        "*a ",
        "`",
        " ",
        "a",
        "not ",
        "if a, ",
        "- a:\n",
        "ferry",
        "é",
        "Aa ",
    ],
)
def test_a_long_run_of_one_thing_is_read(unit):
    text = "Go.</p>" * unit.startswith("<") + "The " + unit * (100_000 // len(unit)) + " ferry sails."
    [snippet] = SNIPPETIZER.snippets("ferry", [text], method="extractive")
    assert 0 < len(snippet.text) <= 160


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(counts=st.lists(st.integers(0, 5), min_size=5, max_size=5))
def test_the_earlier_of_two_equal_sentences_wins_in_whatever_order_their_scores_are_added(counts):
    words = ["ferry", "harbour", "winter", "freight", "cabin"]
    first, second = (f"The report covers {' '.join(order)} rules." for order in (words, words[::-1]))
    others = [f"The {word} is here." for word, count in zip(words, counts, strict=True) for _ in range(count)]
    text = "\n\n".join([first, second, *others])
    [snippet] = SNIPPETIZER.snippets(f"why {' '.join(words)}?", [text], method="extractive")
    assert snippet.text == first
