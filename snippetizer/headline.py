"""A headline for a text, written from its opening."""

from collections.abc import Iterable
from itertools import islice
from os import PathLike
from pathlib import Path

from .language import is_english
from .read import Kind, Page
from .runtime.folder import BUNDLED

# A headline needs only the opening, and this is room for a page's markup and menus before it.
_MAX_CHARS = 200_000


def opening(text: str, sentences: int) -> str:
    """The first sentences of a plain or HTML text's prose, without a dateline. Lacking prose, whatever is first."""
    page = Page(text[:_MAX_CHARS])
    prose = (sentence for sentence in page.after() if sentence.kind is Kind.PROSE)
    chosen = list(islice(prose, sentences)) or list(islice(page.after(), sentences))
    return " ".join(page.words(sentence) for sentence in chosen).replace("`", "")


class Headliner:
    """Writes headlines. Safe to call from several threads.

    Args:
        model: A folder trained by one of the `headline` presets. None: the bundled model, which knows only English.
    """

    def __init__(self, model: str | PathLike[str] | None = None, *, threads: int = 1) -> None:
        from .runtime.pointing import PointerModel

        self._bundled = model is None
        self._model = PointerModel(BUNDLED / "headline" if model is None else Path(model), "headline", threads=threads)
        self.model_id = self._model.folder.id

    def headlines(self, texts: Iterable[str]) -> list[str]:
        """One for each text, in order. It is empty where the text has no words that the model can read."""
        if isinstance(texts, str):
            raise TypeError("headlines() takes a list of texts, not one text.")
        return [self._headline(opening(text, self._model.folder.settings["sentences"])) for text in texts]

    def _headline(self, lead: str) -> str:
        if not any(map(str.isalpha, lead)) or (self._bundled and not is_english(lead, lead)):
            return ""
        return self._model.write(lead).text
