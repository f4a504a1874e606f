"""Other people's models, from Hugging Face: the judge of entailment, and the benchmark's slow references."""

from typing import Any

from snippetizer.errors import MissingExtraError, SnippetizerError

try:
    import torch  # noqa: F401  (transformers imports without it, and fails only later)
    import transformers
except ImportError:
    raise MissingExtraError("Running a model from Hugging Face", "train") from None


def load_pretrained(name: str, auto_class: str) -> tuple[Any, Any]:
    """A model's tokenizer, and the model itself, frozen, as one of transformers' `Auto` classes builds it."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = getattr(transformers, auto_class).from_pretrained(name, use_safetensors=True)
    except OSError as error:
        raise SnippetizerError(f"Cannot load {name} from Hugging Face: {str(error).splitlines()[0]}") from None
    return tokenizer, model.eval().requires_grad_(False)
