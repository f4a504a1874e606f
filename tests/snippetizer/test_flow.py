"""The flow round the model, with a scripted writer in its place so that each path can be forced."""

import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from snippetizer import Document, Snippetizer, SnippetizerError, Span, rewrite
from snippetizer.cache import Cache
from snippetizer.rewrite import Draft

SHORT = "The ferry sails at nine."
LONG = "The ferry will not sail on Monday, the first day of the holidays, because the crew is on strike over pay."


def draft(*runs, trust=0.9):
    return Draft(" ".join(runs) + ".", tuple((LONG.index(run), LONG.index(run) + len(run)) for run in runs), trust)


TRUE, UNTRUE = draft("The ferry will not sail on Monday"), draft("The ferry will", "sail on Monday")


class ScriptedWriter:
    id, strictness = "scripted", 0.5

    def __init__(self):
        self.drafts, self.queries, self.encoded, self.failure = [TRUE], [], [], None

    def encode(self, pairs, limit):
        queries, sentences = zip(*pairs, strict=True)
        self.queries += queries
        self.encoded += sentences
        return [SimpleNamespace(relevance=5.0 if "pounds" in sentence else 0.0) for sentence in sentences]

    def write(self, encoded, *, stop_at):
        if self.failure:
            raise self.failure
        return [self.drafts for _ in encoded]


@pytest.fixture
def writer(monkeypatch):
    scripted = ScriptedWriter()
    monkeypatch.setattr(rewrite, "load_writer", lambda *args, **options: scripted)
    return scripted


def snip(text, query="ferry", **options):
    return Snippetizer(max_chars=60).snippets(query, [text], **options)[0]


def test_a_draft_has_its_model_marks_and_evidence(writer):
    assert snip("(CNN) -- " + LONG).to_dict() == {
        "text": TRUE.text,
        "method": "abstractive",
        "model": "scripted",
        "highlights": [[4, 9]],
        "evidence": [{"value": 0, "start": 9, "end": 42}],
        "truncated": False,
        "fallback_reason": None,
    }


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (SHORT, {}, "fits"),
        ("", {}, "empty"),
        (LONG, {"prefix": True}, "prefix"),
        (LONG, {"deadline": 0}, "deadline"),
        ("Le ferry ne part pas le lundi, car les marins sont en grève pour une hausse des salaires.", {}, "language"),
        (f"Myth:\n- {LONG}", {}, "unsuitable"),
        (f"```\n{LONG}\n```", {}, "unsuitable"),
        (LONG, {"method": "extractive"}, None),
    ],
)
def test_what_needs_no_model_is_not_encoded(writer, text, options, reason):
    snippet = snip(text, **options)
    assert (snippet.method, snippet.model, snippet.fallback_reason) == ("extractive", None, reason)
    assert writer.encoded == []


def test_the_next_draft_is_tried_before_the_fallback(writer):
    writer.drafts = [UNTRUE, draft("The ferry will not sail", trust=0.2), TRUE]
    assert snip(LONG).text == TRUE.text
    assert snip(LONG, strictness=0).text == "The ferry will not sail."
    refused = snip(LONG, strictness=1)
    assert (refused.text, refused.fallback_reason) == (snip(LONG, method="extractive").text, "check")


def test_abstractive_is_unchecked_and_rewrites_what_fits(writer):
    writer.drafts = [UNTRUE, TRUE]
    assert snip(LONG, method="abstractive", max_chars=160).text == UNTRUE.text


def test_the_baseline_is_neither_cleaned_nor_cut():
    text = f"Ferryboats rust.\n\n(CNN) --  But {LONG} {SHORT}"
    snippet = snip(text, method="first-query-sentence")
    assert (snippet.text, snippet.truncated) == (f"(CNN) --  But {LONG}", False)
    assert snippet.evidence == (Span(0, 18, 18 + len(snippet.text)),)
    assert snip(text, "zeppelin", method="first-query-sentence").text == "Ferryboats rust."


def test_the_model_chooses_only_among_close_sentences(writer):
    text = "A ferry ticket is blue. Our ferry sells a ticket for six pounds. A bun is two pounds on the ferry."
    snippet = snip(text, "what must I pay for my ticket on the ferry?")
    assert (snippet.text, snippet.fallback_reason) == ("Our ferry sells a ticket for six pounds.", "fits")
    assert len(writer.encoded) == 2


def test_of_close_sentences_one_that_fits_wins(writer):
    text = "Dogs ride the ferry free, as they have since the first boat. A ferry hut sells hats for dogs."
    (snippet,) = Snippetizer(max_chars=59).snippets("are dogs on the ferry?", [text])
    assert snippet.text == "A ferry hut sells hats for dogs."


def test_the_model_is_told_what_the_engine_matched_in_that_hit_alone(writer):
    Snippetizer(max_chars=60).snippets("boat", [Document(LONG, matches=[Span(0, 4, 9)]), LONG])
    assert writer.queries == ["boat ferry", "boat"]


def test_a_failing_model_gives_the_fallback_and_is_logged_once(writer, caplog):
    writer.failure = RuntimeError("out of memory")
    snippetizer = Snippetizer(max_chars=60)
    with caplog.at_level(logging.WARNING):
        pages = [snippetizer.snippets("ferry", [LONG, SHORT]) for _ in range(2)]
    assert [snippet.fallback_reason for page in pages for snippet in page] == ["error", "fits"] * 2
    assert caplog.text.count("out of memory") == 1


def test_a_bundled_model_that_cannot_load_gives_the_fallback(monkeypatch, tmp_path):
    monkeypatch.setattr(rewrite, "BUNDLED", tmp_path)
    assert snip(LONG).fallback_reason == "error"


def test_a_named_model_that_cannot_load_is_an_error(tmp_path):
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(SnippetizerError, match="damaged"):
        Snippetizer(tmp_path).snippets("ferry", [SHORT])


def test_only_finished_drafts_are_cached(writer):
    snippetizer = Snippetizer(max_chars=60)
    writer.failure = TimeoutError()
    assert snippetizer.snippets("ferry", [LONG], deadline=60)[0].fallback_reason == "deadline"
    writer.failure = None
    assert [snippetizer.snippets("ferry", [LONG, LONG])[1].text for _ in range(2)] == [TRUE.text] * 2
    assert len(writer.encoded) == 2


@pytest.mark.parametrize(
    ("size", "again"), [(0, {}), (10_000, {"cache_scope": "someone else"}), (10_000, {"max_chars": 61})]
)
def test_the_cache_serves_only_the_same_input_and_caller(writer, size, again):
    snippetizer = Snippetizer(max_chars=60, cache_bytes=size)
    snippetizer.snippets("ferry", [LONG])
    snippetizer.snippets("ferry", [LONG], **again)
    assert len(writer.encoded) == 2


def test_the_cache_forgets_what_was_used_least_recently():
    cache = Cache(25_000)
    for key in (b"a", b"b", b"c"):
        cache.put(key, key, 10_000)
        cache.get(b"a")
    assert [cache.get(key) for key in (b"a", b"b", b"c")] == [b"a", None, b"c"]


def test_threads_get_their_own_snippets_in_order(writer):
    snippetizer = Snippetizer(max_chars=60, cache_bytes=2000)

    def page(number):
        texts = [f"The ferry {number} has {seats} seats." for seats in range(20)]
        found = snippetizer.snippets(f"ferry {number}", iter([LONG, *texts]))
        return [snippet.text for snippet in found] == [TRUE.text, *texts]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(page, range(16)))


def test_timings_name_each_step(writer):
    timings = {}
    snip(LONG, timings=timings)
    assert set(timings) == {"read", "select", "rewrite", "check", "mark"}


@pytest.mark.parametrize(
    "options",
    [{"method": "best"}, {"max_chars": 0}, {"max_chars": "9"}, {"strictness": 2}, {"threads": 0}, {"device": "tpu"}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(SnippetizerError, match=next(iter(options))):
        Snippetizer(**options)


@pytest.mark.parametrize(
    ("query", "documents"),
    [(None, []), ("a", SHORT), ("a", [None]), ("a", [Document([1])]), ("a", [Document("a", format="pdf")])],
)
def test_a_bad_query_or_document_is_a_clear_error(query, documents):
    with pytest.raises(ValueError, match="must be"):
        Snippetizer().snippets(query, documents)


def test_the_fallback_imports_nothing_heavy():
    code = (
        "import sys, snippetizer; snippetizer.Snippetizer().snippets('ferry', ['The ferry sails at nine.']);"
        "print({'numpy', 'onnxruntime', 'regex'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
