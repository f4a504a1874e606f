"""Other people's models, from Hugging Face: the judge of entailment, and the benchmark's slow references."""

from typing import Any

from ..errors import MissingExtraError, SnippetizerError

try:
    import transformers
except ImportError:
    raise MissingExtraError("Running a model from Hugging Face", "train") from None


def load_pretrained(name: str, auto_class: str) -> tuple[Any, Any]:
    """A model's tokenizer, and the model itself, frozen, as one of transformers' `Auto` classes builds it."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = getattr(transformers, auto_class).from_pretrained(name, use_safetensors=True)
    except ImportError:
        raise MissingExtraError("Running a model from Hugging Face", "train") from None
    except OSError as error:
        raise SnippetizerError(f"Cannot load {name} from Hugging Face: {str(error).splitlines()[0]}") from None
    return tokenizer, model.eval().requires_grad_(False)
