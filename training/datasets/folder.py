"""A dataset folder: `dataset.json`, and a JSON Lines file for each kind of row in each split."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal, TypeVar

import orjson

from snippetizer.errors import SnippetizerError

from .rows import SPLITS, Headline, Rewrite, Split, Story

FORMAT_VERSION = 1
MANIFEST = "dataset.json"

Kind = Literal["queries", "headlines"]
Row = Story | Rewrite | Headline
R = TypeVar("R", Story, Rewrite, Headline)

_TABLES: dict[type[Row], str] = {Story: "queries", Rewrite: "rewrites", Headline: "headlines"}


class Dataset:
    """A folder that `write_dataset` made. Rows are read as they are asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = folder / MANIFEST
        if not manifest.is_file():
            raise SnippetizerError(f"{folder} is not a dataset: it has no {MANIFEST}. `snippetizer dataset` makes one.")
        try:
            fields = orjson.loads(manifest.read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise SnippetizerError(f"{folder} was made by a newer Snippetizer. Upgrade, or build it again.")
            self.kind: Kind = fields["kind"]
            self._counts: dict[str, int] = dict(fields["counts"])
        except (ValueError, KeyError, TypeError) as error:
            raise SnippetizerError(f"{manifest} is damaged ({error!r}). Build the dataset again.") from error

    def count(self, row_type: type[Row], split: Split) -> int:
        """How many rows `read` yields."""
        return self._counts.get(_file_name(row_type, split), 0)

    def read(self, row_type: type[R], split: Split) -> Iterator[R]:
        """The split's stories, rewrites or headlines, in the order of the input; nothing if it has none."""
        expected = self.count(row_type, split)
        if not expected:
            return
        path = self.folder / _file_name(row_type, split)
        if not path.is_file():
            raise SnippetizerError(f"{path} is missing. Build the dataset again.")
        number = 0
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    row = row_type.from_json(orjson.loads(line))
                except (ValueError, KeyError, TypeError) as error:
                    raise SnippetizerError(f"{path}, line {number}: damaged row ({error!r}).") from error
                yield row
        if number != expected:
            raise SnippetizerError(f"{path} has {number} rows, not {expected}. Build the dataset again.")


def write_dataset(folder: Path, kind: Kind, rows: Iterable[tuple[Split, Row]]) -> Dataset:
    """Writes `rows` as they come. A dataset already in `folder` is replaced only once all are written."""
    if (folder / MANIFEST).exists() and (old := Dataset(folder).kind) != kind:
        raise SnippetizerError(f"{folder} holds a dataset of {old}. Choose another folder for one of {kind}.")
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".building-", dir=folder) as staging:
            counts = _write_rows(Path(staging), rows)
            manifest = {"format_version": FORMAT_VERSION, "kind": kind, "counts": counts}
            Path(staging, MANIFEST).write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
            # The manifest goes first and returns last, so that half of each dataset never passes for one.
            for name in (MANIFEST, *_all_file_names()):
                (folder / name).unlink(missing_ok=True)
            for name in (*counts, MANIFEST):
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise SnippetizerError(f"Cannot write the dataset to {folder}: {error.strerror}.") from error
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
    return Dataset(folder)


def _write_rows(folder: Path, rows: Iterable[tuple[Split, Row]]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    files: dict[str, IO[bytes]] = {}
    with ExitStack() as stack:
        for split, row in rows:
            for name, fields in _lines(split, row):
                if name not in files:
                    files[name] = stack.enter_context((folder / name).open("wb"))
                files[name].write(orjson.dumps(fields, default=str, option=orjson.OPT_APPEND_NEWLINE))
                counts[name] += 1
    return dict(sorted(counts.items()))


def _lines(split: Split, row: Row) -> Iterator[tuple[str, dict[str, Any]]]:
    """A row's line and, for a held-out story, a line for each query in the form that `eval --pairs` reads."""
    yield _file_name(type(row), split), row.to_json()
    if isinstance(row, Story) and split != "train":
        for query in row.queries:
            references = [reference.text for reference in query.references]
            pair = {"id": query.id, "doc": row.id, "query": query.text, "text": row.text, "references": references}
            yield f"pairs-{split}.jsonl", pair | {"reference_ids": query.reference_ids()}


def _file_name(row_type: type[Row], split: Split) -> str:
    return f"{_TABLES[row_type]}-{split}.jsonl"


def _all_file_names() -> list[str]:
    return [f"{table}-{split}.jsonl" for table in (*_TABLES.values(), "pairs") for split in SPLITS]
