"""Faults that users have reported against other highlighters, each in several shapes."""

import pytest

from snippetizer import Document, Snippetizer, Span
from snippetizer.mark import tagged


@pytest.fixture(scope="module", params=["auto", "extractive"])
def snip(request):
    snippetizer = Snippetizer(method=request.param)
    return lambda query, document, **options: snippetizer.snippets(query, [document], **options)[0]


def marked(snippet):
    return [snippet.text[start:end] for start, end in snippet.highlights]


def evidence(snippet, stored):
    return [stored[span.start : span.end] for span in snippet.evidence]


@pytest.mark.parametrize(
    "stored",
    [
        '<div class="ferry"><p>The <a href="/f">night ferry</a> leaves at nine.</p><script>ferry()</script></div>',
        "<style>.ferry { top: 0 }</style><!-- the ferry is late --><P>The night\n  ferry leaves at nine.</P>",
        '<p title="a > ferry">The night&nbsp;f&#101;rry leaves at nine.</p>',
        "<nav><a>Book a ferry trip now.</a></nav><p hidden>No ferry sails today.</p><p>The night ferry leaves at nine.",
        "<div style='display: none'><div>No ferry runs.</div> A ferry sank.</div><br>The night ferry leaves at nine.",
        "<p>The night ferry leaves at <del>eight </del>nine.</p><script>if (a < b) ferry('</p>')",
        "The <b>night ferry</b> leaves at nine.",
        "The \x1b[1;32mnight ferry\x1b[0m leaves at nine.",
        "# Times\n\nThe **night** [ferry](https://example.com/ferry_(night)) leaves at _nine_.",
    ],
)
def test_markup_is_not_shown(snip, stored):
    snippet = snip("ferry", stored)
    assert snippet.text == "The night ferry leaves at nine."
    [source] = evidence(snippet, stored)
    assert source.startswith("The")
    assert source.endswith(".")


@pytest.mark.parametrize(
    "text",
    [
        "Set a < b && c > d, or type <img src=x onerror=alert(1)> in the box.",
        "A List<String> goes in the box.",
        "Write to <desk@example.com> about the box.",
        "The box holds 2 * 3 * 4 cans of snake_case_name.",
    ],
)
def test_text_that_looks_like_markup_is_kept(snip, text):
    snippet = snip("box", text)
    assert snippet.text == text
    assert "<" not in tagged(snippet, "<em>", "</em>", escape=True).replace("<em>box</em>", "")


def test_the_format_can_be_given(snip):
    assert snip("box", Document("<p>Tick the box now.</p>", format="text")).text == "<p>Tick the box now.</p>"
    assert snip("box", Document("Tick &amp; <x-y>sign the box.", format="html")).text == "Tick & sign the box."


def test_tags_are_never_marked_themselves(snip):
    snippet = snip("em mark amp", "An em dash is a mark & more.")
    assert tagged(snippet, "<em>", "</em>", escape=True) == "An <em>em</em> dash is a <em>mark</em> &amp; more."


@pytest.mark.parametrize("words", [100, 1200])
def test_text_without_punctuation_is_cut_between_words_round_the_match(snip, words):
    snippet = snip("ferry", "rope " * words + "ferry " + "sail " * words)
    assert len(snippet.text) <= 160
    assert marked(snippet) == ["ferry"]
    assert set(snippet.text.strip("….").lower().split()) <= {"rope", "ferry", "sail"}


@pytest.mark.parametrize("heading", ["Refunds. ", "Refunds\n", "## Refunds\n\n", "Refunds\n-------\n", "Any refunds? "])
def test_a_heading_brings_the_sentence_that_informs(snip, heading):
    snippet = snip("refunds", heading + "We pay the fare back within ten days if the sailing is cancelled.")
    assert snippet.text.endswith("We pay the fare back within ten days if the sailing is cancelled.")


@pytest.mark.parametrize("query", ["zeppelin", "", "  ", "?!"])
def test_without_a_match_the_first_sentence_serves(snip, query):
    snippet = snip(query, "# Harbour\n\nBy Ann Lee\n\nThe port opens at six. It shuts at ten.")
    assert (snippet.text, snippet.highlights) == ("The port opens at six.", ())


@pytest.mark.parametrize("filler", ["The tide turns twice a day. ", "The tide turns.\n\n", "<p>The tide turns.</p>"])
def test_a_huge_field_gives_the_match_near_its_end(filler):
    stored = filler * (2_000_000 // len(filler)) + "The night ferry leaves at nine. " + filler
    [snippet] = Snippetizer().snippets("night ferry", [stored])
    assert evidence(snippet, stored) == [snippet.text] == ["The night ferry leaves at nine."]


def test_each_value_is_read_by_itself(snip):
    snippet = snip("ferry", Document(["", "The port has a night", "ferry tickets cost four pounds"]))
    assert snippet.text == "ferry tickets cost four pounds"
    assert snippet.evidence == (Span(2, 0, 30),)


@pytest.mark.parametrize("document", ["", " \n\t", "<p> </p>", Document([])])
def test_a_document_with_no_text_has_an_empty_snippet(snip, document):
    assert snip("ferry", document).text == ""


@pytest.mark.parametrize("query", ['"night ferry"', "“night ferry”", "night ferry", '"night ferries" blue'])
def test_a_phrase_selects_the_sentence_that_has_it(snip, query):
    snippet = snip(query, "The ferry is red. It rained at night. The night ferry sails at nine.")
    assert snippet.text == "The night ferry sails at nine."


def test_the_word_that_the_engine_matched_is_selected_and_marked(snip):
    text = "The cabin has a bed. The lounge has a television."
    matches = [Span(0, 0, 3), Span(0, text.index("television"), len(text) - 1), Span(7, 0, 99)]
    snippet = snip("the tv", Document(text, matches=matches))
    assert (snippet.text, marked(snippet)) == ("The lounge has a television.", ["television"])


@pytest.mark.parametrize("grapheme", ["👨‍👩‍👧‍👦", "e\u0301", "🇳🇴", "कि", "น้ำ"])
@pytest.mark.parametrize("limit", range(60, 68))
def test_a_cut_splits_no_character(snip, grapheme, limit):
    stored = "😀 ferry " + grapheme * 90
    snippet = snip("ferry", stored, max_chars=limit)
    assert snippet.text.replace(grapheme, "").strip("…. ") == "😀 ferry"
    assert marked(snippet) == ["ferry"]


@pytest.mark.parametrize(
    "opening",
    [
        "LONDON, England (CNN) -- ",
        "(CNN)",
        "(CNN): ",
        "NEW YORK, March 3 (Reuters) - ",
        "Oslo (AP) — ",
        "ST. JOHN'S, Newfoundland -- ",
        "By\nA. Writer\nUPDATED: 09:12\n",
        "By Ann Lee for the Port Gazette\nPublished: 3 May 2020\n\n",
        "Photo: the port at dawn, seen from the hill.\n",
    ],
)
@pytest.mark.parametrize("query", ["port", "zeppelin"])
def test_datelines_bylines_and_captions_are_left_out(snip, opening, query):
    assert snip(query, opening + "The port closed on Monday.").text == "The port closed on Monday."


@pytest.mark.parametrize(
    ("text", "lead_in"),
    [
        ("In a storm, do not:\n- Use the lifts.\n- Go out on the top deck.", "do not"),
        ("Passengers must never\n\n1. Use the lifts.\n2. Go out on the top deck.", "never"),
        ("In a storm, do not:\nUse the lifts.\nGo out on the top deck.", "do not"),
        ("- Don't:\n  - Use the lifts.\n  - Run. Go out on the top deck.", "Don't"),
        ("<p>Please avoid:</p><ul><li>Lifts</li><li><p>Going out on the top deck</p></li></ul>", "avoid"),
        ("<h3>Prohibited</h3><ul><li>Smoking on the top deck</li></ul>", "Prohibited"),
        ("| Not allowed | Fine |\n|---|---|\n| Smoking on the top deck | £50 |", "Not allowed"),
        ("Myth: The top deck is open all night. Fact: It shuts at ten.", "Myth"),
        ("Myth: The ferry never stops. The top deck is open all night. Fact: It shuts at ten.", "Myth"),
        ("## Myth 2\n\nThe top deck is open all night.\n\n## Fact\n\nIt shuts at ten.", "Myth"),
        ("**Myth:**\n\nThe top deck is open all night.", "Myth"),
        ("The top deck is open all night. That is not true.", "not true"),
    ],
)
@pytest.mark.parametrize("limit", [40, 160])
def test_a_lead_in_that_governs_is_kept(snip, text, lead_in, limit):
    snippet = snip("top deck", text, max_chars=limit)
    assert lead_in in snippet.text
    assert "top deck" in snippet.text


@pytest.mark.parametrize(
    "text",
    [
        "- Do not:\n  - Use the lifts.\n- The top deck is open to all.",
        "Do not:\n- Use the lifts.\n\nThe top deck is open to all.",
        "Myth: The ferry is small. Fact: It is big. The top deck is open to all.",
        "## Myth\n\nThe ferry is small.\n\nIn fact it is big. The top deck is open to all.",
    ],
)
def test_a_lead_in_does_not_reach_past_what_it_governs(snip, text):
    assert snip("top deck", text).text == "The top deck is open to all."


@pytest.mark.parametrize("query", ["Gull Lines bankrupt", "is Gull Lines bankrupt?", "gull bankrupt"])
def test_two_passages_are_not_joined(snip, query):
    text = "Gull Lines runs the night ferry. Tern Boats ran the day ferry. The firm went bankrupt in May."
    assert snip(query, text).text == "Gull Lines runs the night ferry."


@pytest.mark.parametrize("first", ["Night ferry times and fares\n", "NIGHT FERRY TIMES AND FARES. ", "# Night ferry\n"])
def test_the_title_is_not_repeated(snip, first):
    body = "The night ferry leaves at nine and costs four pounds."
    assert snip("night ferry", Document(first + body, title="Night ferry times and fares")).text == body


def test_the_title_serves_when_there_is_nothing_else(snip):
    assert snip("ferry", Document("Night ferry times", title="Night ferry times")).text == "Night ferry times"


@pytest.mark.parametrize(
    "sentence",
    [
        "Tickets for Ahoy! Lines cost 4.50 at St. Anne's pier.",
        "Capt. J. R. Lee of the U.S. Navy left at 9 a.m. from the pier.",
        '"Is it late?" she asked at the pier.',
        "Boats (e.g. No. 5) stop approx. 20 m from the pier.",
    ],
)
def test_a_false_sentence_end_does_not_split(snip, sentence):
    assert snip("pier", f"Cats pay half. {sentence} Dogs go free.").text == sentence


@pytest.mark.parametrize(
    "stored",
    [
        "The harbour master can-\ncelled the evening\nsailing because of fog.",
        "The harbour master can-\r\ncelled the evening\r\nsailing because of fog.",
        "The harbour master can\xadcelled the evening sailing because of fog.",
        "The harbour master can\xad\ncelled the evening \n   sailing because of fog.",
    ],
)
def test_lines_broken_by_layout_are_joined(snip, stored):
    snippet = snip("cancelled", stored)
    assert snippet.text == "The harbour master cancelled the evening sailing because of fog."
    assert (marked(snippet), evidence(snippet, stored)) == (["cancelled"], [stored])


@pytest.mark.parametrize(
    "stored",
    [
        "<h2>Fares</h2><p>A <b>re</b>turn ticket costs six pounds</p><p>Dogs go free</p>",
        "<div>Fares<br>A <i>re</i>turn ticket costs six pounds<br/>Dogs go free.</div>",
        "<ul><li>A return ticket costs six pounds<li>Dogs go free</ul>",
    ],
)
def test_a_block_ends_a_sentence_and_an_inline_tag_splits_no_word(snip, stored):
    snippet = snip("return", stored)
    assert (snippet.text, marked(snippet)) == ("A return ticket costs six pounds", ["return"])


def test_common_words_neither_steer_nor_are_marked(snip):
    snippet = snip(
        "what is the price of a locker", "What is the name of the boat in the bay? A locker costs two pounds."
    )
    assert (snippet.text, marked(snippet)) == ("A locker costs two pounds.", ["locker"])


@pytest.mark.parametrize(("query", "words"), [("the who", ["The", "Who"]), ('"on the pier"', ["on", "the", "pier"])])
def test_common_words_count_in_a_phrase_or_alone(snip, query, words):
    assert marked(snip(query, "A pier was built in May. The Who played on the pier."))[: len(words)] == words


@pytest.mark.parametrize(
    ("query", "words"), [("cafe izmir", ["Café", "İzmir"]), ("WEISSHORN", ["Weißhorn"]), ("ｆｅｒｒｙ", ["ferry"])]
)
def test_folded_letters_keep_their_spelling(snip, query, words):
    snippet = snip(query, "Dogs go free. The Weißhorn ferry stops at the Café İzmir.")
    assert (snippet.text, marked(snippet)) == ("The Weißhorn ferry stops at the Café İzmir.", words)


def test_a_mark_covers_a_combining_accent(snip):
    assert marked(snip("café", "The cafe\u0301 opens at six.")) == ["cafe\u0301"]


@pytest.mark.parametrize(
    ("query", "word"),
    [("C++", "C++"), ("desk (", "desk"), ('"booking', "booking"), ("desk AND", "desk"), ("desk* [\\", "desk")],
)
def test_symbols_in_a_query_are_text(snip, query, word):
    snippet = snip(query, "Plan C failed. The booking desk runs on C++ now.")
    assert (snippet.text, marked(snippet)) == ("The booking desk runs on C++ now.", [word])


@pytest.mark.parametrize("query", ["night fer", "night f", "night ferry"])
def test_an_unfinished_word_matches_its_endings(snip, query):
    snippet = snip(query, "It rained all night. The night ferry sails at nine.", prefix=True)
    assert (snippet.text, marked(snippet)) == ("The night ferry sails at nine.", ["night", "ferry"])


def test_tags_need_not_be_html(snip):
    snippet = snip("ferries", "Ferries leave hourly.")
    assert tagged(snippet, "\a", "\a", escape=False) == "\aFerries\a leave hourly."
    assert tagged(snippet, "", "", escape=True) == "Ferries leave hourly."


@pytest.mark.parametrize(
    ("query", "first", "second", "word"),
    [
        ("フェリー", "港は朝六時に開きます。", "夜のフェリーは九時に出ます。", "フェリー"),
        ("フェリーは何時", "港は朝六時に開きます。", "夜のフェリーは九時に出ます。", "フェリー"),
        ("渡轮时间", "港口早上六点开放。", "夜间渡轮九点出发。", "渡轮"),
        ("페리", "항구는 여섯 시에 엽니다. ", "야간 페리는 아홉 시에 떠납니다.", "페리"),
        ("паром", "Порт открывается в шесть. ", "Ночной паром уходит в девять.", "паром"),
        ("fahre", "Der Hafen öffnet um sechs. ", "Die Fähre legt um neun ab und ist nicht teuer.", "Fähre"),
    ],
)
def test_other_languages_are_shown_as_stored_without_the_model(query, first, second, word):
    [snippet] = Snippetizer().snippets(query, [first + second])
    assert (snippet.text, marked(snippet), snippet.fallback_reason) == (second, [word], "language")
