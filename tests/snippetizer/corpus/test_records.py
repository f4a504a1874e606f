"""JSON, tables and Parquet: every way of saving the same rows gives the same documents."""

import csv
import io
import json
import sys

import pyarrow
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from snippetizer import SnippetizerError, limits
from snippetizer.corpus import Reading, read_pairs, read_queries, read_records

ROWS = [
    {"id": "1", "title": "Café, reopened", "text": 'Cake costs £3; "a bargain", they say.\nIt sold out.'},
    {"id": "2", "title": "Ferry", "text": "The ferry was late."},
]
CLEAN = [tuple(row.values()) for row in ROWS]
HITS = [{"_id": row["id"], "_source": {"title": row["title"], "text": row["text"]}} for row in ROWS]


def lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def table(separator=",", header=("id", "title", "text"), rows=CLEAN):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return stream.getvalue()


def parquet_bytes(rows):
    stream = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(rows), stream)
    return stream.getvalue()


SAVED = {
    "lines.jsonl": lines(ROWS),
    "lines.json": lines(ROWS),
    "UPPER.JSONL": lines(ROWS),
    "no-suffix": lines(ROWS),
    "blank-lines.jsonl": "\n" + lines(ROWS).replace("}\n", "}\r\n \r\n"),
    "joined.jsonl": "".join("\ufeff" + lines([row]) for row in ROWS),
    "utf-16.jsonl": lines(ROWS).encode("utf-16"),
    "keys.jsonl": lines({"ID": float(key), "Title ": title, "BODY": text} for key, title, text in CLEAN),
    "mongo.json": lines({"_id": {"$oid": key}, "title": title, "text": text} for key, title, text in CLEAN),
    "nan.jsonl": lines({**row, "rating": float("nan")} for row in ROWS),
    "array.json": json.dumps(ROWS),
    "array.jsonl": json.dumps(ROWS, indent=2),
    "pretty-objects.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "export.json": json.dumps({"version": 2, "data": ROWS}, indent=1),
    "search.json": json.dumps({"took": 1, "hits": {"total": {"value": 2}, "hits": HITS}}, indent=2),
    "scroll.ndjson": lines({"hits": {"hits": [hit]}} for hit in HITS),
    "msearch.json": json.dumps({"responses": [{"hits": {"hits": HITS}}]}),
    "dump.json": lines(HITS),
    "bulk.ndjson": lines(
        [
            *({"index": {"_index": "news", "_id": "1"}}, HITS[0]["_source"]),
            {"delete": {"_id": "9"}},
            *({"update": {"_id": "2"}}, {"doc": HITS[1]["_source"]}),
        ]
    ),
    "plain.csv": table(),
    "csv-no-suffix": table(),
    "semicolons.csv": table(";"),
    "tabs.csv": table("\t"),
    "pipes.csv": table("|"),
    "plain.tsv": table("\t"),
    "excel-unicode.txt": table("\t").replace("\n", "\r\n").encode("utf-16"),
    "mark.csv": "\ufeff" + table().replace("\n", "\r\n"),
    "old-mac.csv": table().replace("\n", "\r"),
    "titled.csv": "sep=;\nStories, exported in March;;\n;;\n" + table(";") + ";;\n\n",
    "header.csv": table(header=("Id", " TITLE ", "Content")),
    "pandas.csv": table(header=("", "id", "title", "text"), rows=[(0, *row) for row in CLEAN]),
    "joined.csv": table(rows=CLEAN[:1]) + "\ufeff" + table(rows=CLEAN[1:]),
    "rows.parquet": parquet_bytes(ROWS),
    "parquet-no-suffix": parquet_bytes(ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, name):
    assert read(name, SAVED[name]) == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.jsonl",
            '{"text": "a"}\n\n{"text": oops}\n',
            r"a.jsonl, line 3: not valid JSON: expecting value at 'oops}'",
        ),
        ("a.jsonl", '{"text": "a"}\n[1]\n', r"line 2: expected a JSON object, found \[1\]"),
        ("a.json", '[\n{"text": "a"},\n{"text":\n oops}]', "line 4: not valid JSON"),
        ("a.json", '[\n{"text": "a"},\n{"txt": "b"}]', "line 3: no obvious field of text. The fields are: txt. Choose"),
        ("a.json", '[{"text": "a"},\n', "the file ends before its array does"),
        ("a.json", '{"a":' * 5000, "nested too deeply"),
        ("a.jsonl", '{"id": ' + "1" * 5000 + "}", "a number is too long"),
        ("a.jsonl", '{"text": {"en": "a"}}', "the field 'text' is not text"),
        (
            "a.jsonl",
            '{"text": "a", "body": "b"}',
            "could be 'text' or 'body'. The fields are: text, body.*--text-field",
        ),
        ("a.jsonl", '{"text": "a"}\n{"text": "£"}'.encode("cp1252"), "line 2: this is not utf-8 text.*--encoding"),
        ("a.jsonl", lines(ROWS).encode("utf-16le"), "not utf-8 text.*--encoding"),
        ("a.jsonl", '{"text": "a"}' + " \r\n" * 100_000 + "oops", "line 100001: not valid JSON"),
        ("a.jsonl", "", "No documents found in .*a.jsonl"),
        ("a.csv", "id;story\n1;a\n", "The fields are: id, story. Choose one with --text-field"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c, d\n', "line 4: 3 cells under 2 column names"),
        ("a.csv", "id,text\n1,a\n2\n", "line 3: the row ends after 1 of 2 columns"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: a quotation mark is not closed"),
        ("a.csv", "text,Text\na,b\n", "two columns are called 'text'"),
        ("a.parquet", b"PAR1 not really", "not readable as Parquet"),
        ("a.xlsx", b"PK\3\4\0\0", "Save it as one of those"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_place(read, name, content, message):
    with pytest.raises(SnippetizerError, match=message):
        read(name, content)


def test_bad_records_are_skipped_one_by_one_and_counted(read, skipping, reports, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_CHARS", 100_000)
    huge = b'{"text": "' + b"a" * 300_000 + b'"}'
    content = b"\n".join([b'{"text": "a"}', b"{", b'{"text": "\xa3"}', huge, b"{}", b'{"text": "b"}'])
    assert [text for _, _, text in read("a.jsonl", content, skipping)] == ["a", "b"]
    assert skipping.skipped == 4
    assert [report.split(", ")[1].split(":")[0] for report in reports] == ["line 2", "line 3", "line 4", "line 5"]


def test_a_document_past_the_limit_is_refused(read):
    with pytest.raises(SnippetizerError, match="line 1: the text is over the limit of 10,000,000 characters"):
        read("a.jsonl", lines([{"text": "a" * (limits.MAX_DOCUMENT_CHARS + 1)}]))


def test_named_fields_may_be_nested_and_must_exist(read):
    content = lines([{"meta": {"key": 7, "story": ["One.", "Two."]}, "text": "not this"}])
    assert read("a.jsonl", content, text_field="meta.story", id_field="meta.key") == [("7", None, "One.\n\nTwo.")]
    with pytest.raises(SnippetizerError, match=r"no field 'url'\. The fields are: meta, text"):
        read("a.jsonl", content, id_field="url")


def test_a_named_encoding_is_used(read):
    assert read("a.csv", table().encode("cp1252"), Reading(encoding="latin1")) == CLEAN
    with pytest.raises(SnippetizerError, match="Unknown --encoding"):
        read("a.csv", table(), Reading(encoding="klingon"))


def test_a_document_without_an_id_gets_the_same_one_wherever_it_is(read):
    first, second = read("a.jsonl", lines([{"text": "a"}, {"text": "b"}]))
    assert first[0] != second[0]
    assert read("b.csv", "text\nb\n") == [second]


def test_half_an_emoji_is_replaced(read):
    assert read("a.jsonl", '{"id": 1, "text": "cut \\ud83d"}') == [("1", None, "cut \ufffd")]


def test_tsv_without_quoting_keeps_its_quotation_marks(read):
    assert read("a.tsv", 'id\ttext\n1\t"No," she said.\n2\tb\n') == [("1", None, '"No," she said.'), ("2", None, "b")]


def test_a_document_that_has_a_list_is_not_taken_for_an_export(read):
    assert read("a.json", lines([{"id": 1, "text": "a", "items": [{"text": "b"}]}])) == [("1", None, "a")]


def test_parquet_without_its_extra_gives_the_install_command(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(SnippetizerError, match=r"pip install '\.\[parquet\]'"):
        read("a.parquet", b"PAR1")


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.text(), st.integers(0, 30_000), st.floats(allow_nan=False)), max_size=8), st.booleans())
def test_an_array_reads_the_same_wherever_its_chunks_end(save, values, pretty):
    rows = [{"text": text + "é" * padding, "number": number} for text, padding, number in values]
    records = list(read_records([save("a.json", json.dumps(rows, indent=1 if pretty else None))]))
    assert [record.fields for record in records] == rows
    assert [record.line for record in records] == [2 + 4 * at if pretty else 1 for at in range(len(rows))]


def test_pairs_keep_their_ids_and_share_a_document(save):
    rows = [{"id": 7, "query": "a", "text": "x", "references": ["r"]}, {"Question": "b", "body": "x", "answer": "y"}]
    first, second = read_pairs(save("a.jsonl", lines(rows)))
    assert (first.id, first.references, second.id, second.query, second.answers) == (7, ("r",), 2, "b", ("y",))
    assert first.doc == second.doc


@pytest.mark.parametrize(("query", "cause"), [(" ", "empty"), ("a" * 10_001, "over the limit")], ids=["empty", "long"])
def test_a_pair_needs_a_usable_query(save, query, cause):
    with pytest.raises(SnippetizerError, match=f"line 1: the query is {cause}"):
        list(read_pairs(save("a.jsonl", lines([{"query": query, "text": "x"}]))))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", '\ufeffferry, late\r\n\r\n"flood barrier"'),
        ("queries", 'ferry, late\n"flood barrier"\n'),
        ("q.csv", 'Query\n"ferry, late"\n"""flood barrier"""\n'),
        ("q.jsonl", lines([{"query": "ferry, late"}, {"text": '"flood barrier"'}])),
    ],
)
def test_queries_come_one_a_line_or_one_a_record(save, name, content):
    queries = [(query.id, query.text) for query in read_queries(save(name, content))]
    assert queries == [(1, "ferry, late"), (2, '"flood barrier"')]
