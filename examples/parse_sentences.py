"""Adds a dependency parse to each row's `sentence`, for the syntax stage of the `default` preset.

    python examples/parse_sentences.py < sentences.jsonl > parsed.jsonl

Needs spaCy and its `en_core_web_sm` model.
"""

import json
import sys

import spacy

parser = spacy.load("en_core_web_sm", enable=["tok2vec", "parser"])
rows = (json.loads(line) for line in sys.stdin)
for tokens, row in parser.pipe(((row["sentence"], row) for row in rows), as_tuples=True):
    parse = [[token.idx, token.head.i, token.dep_] for token in tokens]
    print(json.dumps({"query": None, "snippet": None, **row, "parse": parse}))
