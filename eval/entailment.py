"""A second model's opinion on whether a snippet follows from its source."""

from collections.abc import Sequence

from snippetizer.cli.output import progress

from .hub import load_pretrained

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_BATCH = 16


class Judge:
    """Downloads `MODEL` on first use."""

    def __init__(self) -> None:
        self._tokenizer, self._model = load_pretrained(MODEL, "AutoModelForSequenceClassification")

    def entailed(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], bool]:
        """For each source and snippet, whether entailment is the likeliest of the model's three labels."""
        by_length = sorted(set(pairs), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))
        batches = [by_length[start : start + _BATCH] for start in range(0, len(by_length), _BATCH)]
        verdicts = {}
        for batch in progress(batches, "Entailment", len(batches)):
            sources, snippets = map(list, zip(*batch, strict=True))
            inputs = self._tokenizer(sources, snippets, padding=True, truncation=True, return_tensors="pt")
            labels = self._model(**inputs).logits.argmax(-1).tolist()
            for pair, label in zip(batch, labels, strict=True):
                verdicts[pair] = self._model.config.id2label[label] == "entailment"
        return verdicts
