import textwrap

import pytest

from snippetizer.read import Kind, Page, split_sentences


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


def blocks(text):
    page = Page(text)
    return [(sentence.kind, page.words(sentence)) for sentence in page.after()]


@pytest.mark.parametrize(
    "expected",
    [
        ["(CNN) -- The port shut.", "Mr. Lee left the U.S.", "He came back."],
        ["She studied art.", "Nathan wrote poems."],
        ['"It is bad. We go now," he said.', "They went."],
        ["the wing in fig. 3 was tested .", "it 's 4.5 m long !", "' we are glad , ' she said ."],
        ["it was tried at mach 1.3.", "the wing held (see fig. 2 .)", "it survived bending.", "it was cheap ."],
        ["Let the fare be k.", "No ticket costs more."],
        ["Call `a. B()` first.", "Then stop."],
        ["Pass it to subprocess.Popen() instead.", "Then stop."],
        ["😀 A lone \ud800 half.", "It is kept."],
    ],
)
def test_sentences_keep_their_offsets(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize("width", [30, 45, 60, 72, 100])
def test_wrapped_text_reads_as_the_unwrapped(width):
    paragraphs = [
        "The night ferry to the islands is run by Gull Lines and leaves from North Pier at nine. Mr. Lee of the "
        "Harbour Board says that a well-known firm from Bergen will build the next one.",
        "Tickets are sold on board. Dogs go free on Monday, Tuesday and Friday.",
    ]
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    assert blocks(wrapped) == blocks("\n\n".join(paragraphs))


def test_markdown_blocks_have_their_kinds():
    text = (
        "---\ntitle: Fares\n---\n# Fares\n\n> Pay *on board*.\n\n- Adults pay\n  four pounds\n\n"
        "```sh\n# not a heading\n```\n\n| Who | Fare |\n|---|---|\n| Dogs | free |\n\n![a map](map.png)\n[1]: https://example.com"
    )
    assert blocks(text) == [
        (Kind.HEADING, "Fares"),
        (Kind.PROSE, "Pay on board."),
        (Kind.ITEM, "Adults pay four pounds"),
        (Kind.CODE, "# not a heading"),
        (Kind.ROW, "Who | Fare"),
        (Kind.ROW, "Dogs | free"),
    ]


def test_restructured_text_loses_its_markup():
    text = (
        '<h1 align="center">Ferry</h1>\n\nFares\n=====\n\n.. image:: map.png\n   :alt: A map\n\n'
        "Call ``pay`` first. See :func:`refund`, `the rules <https://example.com>`_ and `our map`_. Run it::\n"
    )
    assert [words for _, words in blocks(text)][1:] == [
        "Fares",
        "Call `pay` first.",
        "See `refund`, the rules and our map.",
        "Run it:",
    ]


def test_html_blocks_have_their_kinds():
    text = "<h1>Fares</h1><table><tr><td>Dogs</td><td>free</td></tr></table><pre>a\nb</pre><footer>Call us.</footer>"
    assert blocks(text) == [
        (Kind.HEADING, "Fares"),
        (Kind.ROW, "Dogs | free"),
        (Kind.CODE, "a"),
        (Kind.CODE, "b"),
        (Kind.ASIDE, "Call us."),
    ]


def test_a_long_block_gives_each_sentence_once_in_both_directions():
    expected = [f"The boat number {number} sails today." for number in range(600)]
    page = Page(" ".join(expected))
    assert [page.words(sentence) for sentence in page.after()] == expected
    assert [page.words(sentence) for sentence in page.before(len(page.text))] == expected[::-1]
