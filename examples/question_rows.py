"""Turns questions with answers into rows that teach the `default` preset which sentence answers a question.

    python examples/question_rows.py < squad.jsonl > questions.jsonl

Each input line has `query`, `text`, `answers` and `answer_start`. It gives the sentence that holds the answer, and the
two others that share most words with the question.
"""

import json
import re
import sys

from snippetizer.read import split_sentences


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


for line in sys.stdin:
    row = json.loads(line)
    query, text, answer = row["query"].strip(), row["text"], row["answers"][0]
    spans = split_sentences(text)
    right = [text[start:end] for start, end in spans if start <= row["answer_start"] < end]
    wrong = [text[start:end] for start, end in spans if answer not in text[start:end]]
    wrong.sort(key=lambda sentence: -len(words(sentence) & words(query)))
    for sentence in right + wrong[:2]:
        found = answer if sentence in right else None
        print(json.dumps({"query": query, "sentence": sentence, "snippet": None, "answer": found}))
