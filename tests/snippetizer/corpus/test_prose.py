import pytest

from snippetizer import SnippetizerError
from snippetizer.corpus import read_records

ARTICLE = """<h1>Harbour news</h1>
<p>The caf&eacute; by the <a href="/harbour">harbour</a> opened
   on Monday, and its <b>best</b> cake sold out by noon.</p>
<ul><li><p>Ferries run hourly.</p></li></ul><pre>ferry --late
  --fog</pre><p>Run <code>ferry</code> again.</p>"""
TEXT = """# Harbour news

The café by the harbour opened on Monday, and its best cake sold out by noon.

- Ferries run hourly.

```
ferry --late
  --fog
```

Run `ferry` again."""
MENU = '<ul><li><a href="/">Home</a></li><li><a href="/about">About us</a></li></ul>'


@pytest.mark.parametrize(
    "body",
    [
        ARTICLE,
        f"<header><p>The Daily Site</p>{MENU}</header><nav>{MENU}</nav>{ARTICLE}<footer>All rights reserved.</footer>",
        f"<div>The Daily Site</div><main>{ARTICLE}<aside><p>Read more stories.</p></aside></main><p>Sign up.</p>",
        f"<div>Latest</div><article>{ARTICLE}</article><div>Contact us.</div>",
        f'<div class="has-sidebar"><div id="cookie-notice">We use cookies.</div>{ARTICLE}</div>',
        f'<div><a href="/">Home</a> | <a href="/b">Sport</a></div>{MENU}<form>{ARTICLE}</form>',
        f"<script>var a = '<p>no</p>'</script><style>p {{}}</style>{ARTICLE}<!-- no --><p hidden>No.</p>",
    ],
    ids=["clean", "landmarks", "main", "article", "classes", "bare links", "unseen"],
)
def test_a_page_gives_its_text_without_what_is_round_it(read, body):
    [(_, title, text)] = read("a.html", f"<!doctype html><html><body>{body}</body></html>")
    assert (title, text) == ("Harbour news", TEXT)


def test_a_page_nested_past_the_limit_is_refused(read):
    with pytest.raises(SnippetizerError, match="nest past the limit"):
        read("a.html", "<div>" * 100_000)


def test_unclosed_paragraphs_are_not_nesting(read):
    [(_, _, text)] = read("a.html", "<p>Yes.<br>" * 3000)
    assert text.count("Yes.") == 3000


@pytest.mark.parametrize(
    ("markdown", "title"),
    [
        ("# The `ferry` guide #\n\nText.", "The ferry guide"),
        ("Learning C#\n===\n\nText.", "Learning C#"),
        ("<!-- draft -->\n[![badge](b.svg)](x)\n\n# [Ferries](https://example.org)\nText.", "Ferries"),
        ('---\nlayout: post\ntitle: "Ferries: a guide"\n---\n# Other\nText.', "Ferries: a guide"),
        ("Text.\n\n```\n# a comment\n```", None),
    ],
)
def test_markdown_takes_its_title_from_the_top(read, markdown, title):
    [(_, found, text)] = read("a.md", markdown)
    assert found == title
    assert "Text." in text
    assert "layout" not in text


def test_a_story_is_its_article_and_its_highlights(save):
    [record] = read_records(
        [save("0a1b.story", "One.\r\n\r\nTwo.\r\n\r\n@highlight\r\n\r\nA\r\n\r\n@highlight\r\n\r\nB")]
    )
    assert record.fields == {"id": "0a1b", "text": "One.\n\nTwo.", "highlights": ["A", "B"]}


@pytest.mark.parametrize("name", ["a.txt", "NOTES"])
def test_text_is_kept_as_it_is(read, name):
    text = "A page has a title, text, and a date.\n\nName\tContent\nis how its table starts.\n"
    assert read(name, text)[0][1:] == (None, text)


def test_a_stray_nul_is_not_taken_for_a_wrong_encoding(read):
    assert read("a.txt", "Some\0 text.")[0][2] == "Some\0 text."


def test_an_empty_file_is_pointed_out(read, skipping, reports):
    read("a.txt", "", skipping)
    assert reports[0].endswith("a.txt has no text")
