"""The `default` preset's recipe: a warm-up on highlights and parses, then the rewrites and their verdicts."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer
from torch import Tensor

from snippetizer.errors import SnippetizerError
from snippetizer.rewrite import ARCHITECTURE
from snippetizer.runtime.folder import TOKENIZER, open_folder
from snippetizer.runtime.inputs import Reader

from ..datasets.folder import Dataset
from ..datasets.rows import Rewrite, Split
from ..export import read_weights
from ..plan import Plan, Stage
from .encoder import from_bert
from .examples import collate, judged_drafts, row_fault, shows_a_fault
from .folder import write_folder
from .network import Rewriter, Sizes


@dataclass(frozen=True)
class Settings:
    encoder: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    layers: int | None = None
    decoder_size: int = 256
    checker_size: int = 160
    checker_layers: int = 2
    dropout: float = 0.1
    warmup_epochs: float = 4
    warmup_batch_size: int = 256
    epochs: float = 5
    batch_size: int = 48
    encoder_rate: float = 1.2e-4
    rate: float = 6e-4


def plan(settings: Settings, data: Path, init: Path | None) -> Plan:
    dataset = Dataset(data)
    warm, rewrites = _rows(dataset, "train")
    held_warm, held_rewrites = _rows(dataset, "validation")
    if not warm and not rewrites:
        raise SnippetizerError(f"{data} has no rewrites, and no summary that is made of one sentence's words.")
    network, tokenizer, origin = _from_folder(settings, init) if init else _from_encoder(settings)
    network.encoder.pieces.requires_grad_(False)

    def stage(
        name: str, train: Sequence[Rewrite], validation: Sequence[Rewrite], epochs: float, size: int, pace: float
    ) -> Stage[Rewrite]:
        # From good drafts alone, a trained checker would learn to trust everything.
        verdicts = not init or any(map(shows_a_fault, train))
        return Stage(
            name=name,
            train=train,
            validation=validation,
            collate=functools.partial(collate, Reader(tokenizer), verdicts=verdicts),
            length=lambda row: len(row.sentence),
            batch_size=size,
            epochs=epochs,
            rates={"": settings.rate * pace, "encoder.": settings.encoder_rate * pace},
            weight_decay=0.01,
        )

    stages = [
        stage("warm-up", warm, held_warm, settings.warmup_epochs, settings.warmup_batch_size, pace=1 if init else 2.5),
        stage("rewrites", rewrites, held_rewrites, settings.epochs, settings.batch_size, pace=1),
    ]
    stages = [each for each in stages if each.train and each.epochs]
    facts = {
        "Started from": origin,
        **{f"Rows in the {each.name} stage": len(each.train) for each in stages},
        "Judged drafts for the checker": sum(len(judged_drafts(row)) for row in rewrites),
    }
    return Plan(network, stages, functools.partial(write_folder, network, tokenizer, facts))


def _rows(dataset: Dataset, split: Split) -> tuple[list[Rewrite], list[Rewrite]]:
    """The rows for the warm-up, and those for the rewrites stage."""
    warm, rewrites = [], []
    for line, row in enumerate(dataset.read(Rewrite, split), 1):
        if fault := row_fault(row):
            raise SnippetizerError(f"{dataset.folder / f'rewrites-{split}.jsonl'}, line {line}: {fault}.")
        labelled = row.origin == "rewrite" and row.query is not None and bool(row.snippet or judged_drafts(row))
        if labelled:
            rewrites.append(row)
        elif row.snippet or "parse" in row.extra or "answer" in row.extra:
            warm.append(row)
    # Some of the questions come again, so that the second stage does not unlearn them.
    questions = [row for row in warm if "answer" in row.extra]
    return warm, rewrites + questions[::3][: len(rewrites) // 3]


def _from_encoder(settings: Settings) -> tuple[Rewriter, Tokenizer, str]:
    import transformers

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        bert = transformers.AutoModel.from_pretrained(settings.encoder, use_safetensors=True)
        tokenizer = transformers.AutoTokenizer.from_pretrained(settings.encoder).backend_tokenizer
    except (OSError, ValueError) as error:
        raise SnippetizerError(f"The encoder '{settings.encoder}' cannot be loaded: {error}") from None
    config = bert.config
    if config.model_type != "bert":
        raise SnippetizerError(f"The encoder must be a BERT, and '{settings.encoder}' is a {config.model_type}.")
    sizes = Sizes(
        vocabulary=config.vocab_size,
        size=config.hidden_size,
        layers=min(config.num_hidden_layers, settings.layers or config.num_hidden_layers),
        heads=config.num_attention_heads,
        inner=config.intermediate_size,
        decoder_size=settings.decoder_size,
        checker_size=settings.checker_size,
        checker_layers=settings.checker_layers,
    )
    network = Rewriter(sizes, settings.dropout)
    network.encoder.load_state_dict(from_bert(bert.state_dict()), strict=False)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return network, tokenizer, settings.encoder


def _from_folder(settings: Settings, init: Path) -> tuple[Rewriter, Tokenizer, str]:
    folder = open_folder(init)
    if folder.architecture != ARCHITECTURE:
        raise SnippetizerError(f"{init} holds a '{folder.preset}' model, which preset 'default' cannot start from.")
    sizes = folder.settings["sizes"]
    layers = min(sizes["layers"], settings.layers or sizes["layers"])
    network = Rewriter(Sizes(**sizes | {"layers": layers}), settings.dropout)
    network.load_state_dict(_thinned(read_weights(folder), sizes["layers"], layers))
    return network, Tokenizer.from_file(str(init / TOKENIZER)), folder.id


def _thinned(state: dict[str, Tensor], had: int, wanted: int) -> dict[str, Tensor]:
    """The weights with only `wanted` of the encoder's layers: evenly spaced, and ending on the last."""
    kept = {str(had - 1 - step * had // wanted): str(wanted - 1 - step) for step in range(wanted)}
    thinned = {}
    for name, weight in state.items():
        parts = name.split(".")
        if parts[:2] != ["encoder", "layers"]:
            thinned[name] = weight
        elif parts[2] in kept:
            thinned[".".join([*parts[:2], kept[parts[2]], *parts[3:]])] = weight
    return thinned
