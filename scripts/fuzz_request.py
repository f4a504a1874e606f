"""Fuzzes the reading and editing of search requests, guided by coverage.

pip install atheris
python scripts/fuzz_request.py -max_total_time=600 -timeout=5 -len_control=0 -max_len=1000
"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["es_plugin_bridge"]):
    from es_plugin_bridge.call import route
    from es_plugin_bridge.edit import OPENSEARCH_CAP, edit_search
    from es_plugin_bridge.query_string import words_by_field
    from es_plugin_bridge.request import read_search, strip_options
    from es_plugin_bridge.settings import Options
    from es_plugin_bridge.wire import encode, parse_request, split_msearch
from snippetizer import SnippetizerError

OPTIONS = Options(fields=("body", "notes.text"))
WORDS = """
    query bool must should filter constant_score match match_phrase match_bool_prefix multi_match query_string
    simple_query_string term wildcard value nested path inner_hits name collapse field knn rrf linear retriever
    retrievers standard neural query_text highlight highlight_query fields body body.english notes notes.text * [ type
    pre_tags post_tags tags_schema encoder html fragment_size number_of_fragments ext snippetizer ubi user_query method
    max_chars size _source stored_fields docvalue_fields script_fields default_field slop rank
""".split()  # noqa: SIM905


def value(data, depth):
    """Bytes alone seldom make JSON, so they are also read as choices among the DSL's own words."""
    kind = data.ConsumeIntInRange(0, 9 if depth else 4)
    if kind == 0:
        return data.PickValueInList([None, True, False, 1.5, "0", "²", "٣"])
    if kind == 1:
        return data.ConsumeInt(2)
    if kind == 2:
        return data.ConsumeUnicodeNoSurrogates(12)
    if kind < 5:
        return data.PickValueInList(WORDS)
    count = range(data.ConsumeIntInRange(0, 3))
    if kind == 5:
        return [value(data, depth - 1) for _ in count]
    return {data.PickValueInList(WORDS): value(data, depth - 1) for _ in count}


def check(raw, params):
    if (body := parse_request(raw)) is None:
        return
    before = encode(body)
    with contextlib.suppress(SnippetizerError):
        search = read_search(body, params, OPTIONS)
        assert encode(body) == before
        assert all(target.max_chars >= 1 and len(target.query) <= 1000 for target in search.targets)
        strip_options(body)
        edit_search(body, params, search, OPENSEARCH_CAP)
        assert parse_request(encode(body)) is not None


def fuzz(raw):
    text = raw.decode(errors="replace")
    route(text)
    words_by_field(text, simple=False)
    for lines in split_msearch(raw) or [(raw,)]:
        check(lines[-1], {})
    data = atheris.FuzzedDataProvider(raw)
    asking = data.PickValueInList([{"ext": {"snippetizer": {}}}, {"highlight": {"fields": {"body": {}}}}])
    params = data.PickValueInList([{}, {"q": text}, {"filter_path": "hits", "size": text}])
    rest = {data.PickValueInList(WORDS): value(data, 5) for _ in range(data.ConsumeIntInRange(0, 3))}
    check(encode(asking | {"query": value(data, 6)} | rest), params)


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz)
    atheris.Fuzz()
