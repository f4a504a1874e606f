"""An index of our own, in a store that may be the user's."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from snippetizer.cli.output import note
from snippetizer.corpus import Entry
from snippetizer.errors import SnippetizerError
from snippetizer.index import SearchIndex

PLACEHOLDER = "snippetizer-placeholder"


@contextmanager
def scratch_index(store: SearchIndex) -> Iterator[str]:
    """The name of a new index with one empty document, `PLACEHOLDER`, which is dropped afterwards."""
    name = f"snippetizer-scratch-{uuid.uuid4().hex[:12]}"
    store.add(name, [Entry(PLACEHOLDER, None, "")])
    try:
        yield name
    finally:
        try:
            store.drop(name)
        except SnippetizerError as error:  # Raising it would hide the fault that ended the run.
            note(f"Could not drop the scratch index {name}. {error}")
