"""The neural highlighters to be measured against, each in a process of its own, on all the cores."""

import functools
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from typing import Any

from snippetizer.errors import MissingExtraError

from .costs import peak_mb
from .workload import Page

BERT = "BERT-base pass"
_MODELS = {
    BERT: ("google-bert/bert-base-uncased", "AutoModel"),
    "flan-t5-small": ("google/flan-t5-small", "AutoModelForSeq2SeqLM"),
}
NAMES = tuple(_MODELS)
_TOKENS = 512
_MOST_WRITTEN_TOKENS = 40


class Reference(ProcessPoolExecutor):
    """One of `NAMES`. Its process keeps the model, so that torch's memory and threads stay out of ours."""

    def __init__(self, name: str) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise MissingExtraError("Timing the reference models (--no-references leaves them out)", "train")
        super().__init__(1, multiprocessing.get_context("spawn"))
        self.name = name

    def seconds(self, page: Page) -> float:
        return self.submit(_time, self.name, page).result()

    def peak_mb(self) -> float | None:
        return peak_mb(self.submit(os.getpid).result())


@functools.cache
def _load(name: str) -> tuple[Any, Any]:
    # A limit on threads left in the user's environment would slow the reference, and flatter us.
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.pop(variable, None)
    from ..hub import load_pretrained

    return load_pretrained(*_MODELS[name])


def _time(name: str, page: Page) -> float:
    tokenizer, model = _load(name)
    texts = ["\n".join(document.texts) for document in page.documents]
    shape = {"padding": "max_length", "truncation": True, "max_length": _TOKENS, "return_tensors": "pt"}
    started = time.perf_counter()
    if name == BERT:
        model(**tokenizer([page.query] * len(texts), texts, **shape))
    else:
        prompts = [f"Write one sentence about {page.query} from this text: {text}" for text in texts]
        model.generate(**tokenizer(prompts, **shape), max_new_tokens=_MOST_WRITTEN_TOKENS, do_sample=False)
    return time.perf_counter() - started
