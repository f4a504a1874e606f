"""HTML pages that stand alone: one file each, which loads nothing and in which every value is escaped."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snippetizer.errors import MissingExtraError

from . import wording

if TYPE_CHECKING:
    import jinja2


def render(template: str, **values: Any) -> str:
    """Fill one of `templates/`. Each extends `base.html`, and has `number`, `interval` and `difference` as filters."""
    return templates().get_template(template).render(values)


@functools.cache
def templates() -> "jinja2.Environment":
    """Call this before long work that ends in a page, so that a missing extra shows at once."""
    try:
        import jinja2
    except ImportError:
        raise MissingExtraError("An HTML page", "eval") from None
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=wording.number, interval=wording.interval, difference=wording.difference)
    return environment
