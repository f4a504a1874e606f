"""Makes the query dataset's rows from what was gathered: the paper's triples, and rewrites."""

from collections import Counter
from collections.abc import Iterator

from .entities import FindEntities, known_names
from .highlights import copied_highlights
from .rows import Query, Reference, Rewrite, Split, Story
from .splits import authors_splits, fingerprint, stable_split
from .staging import Gathered, Staging

_NO_ENTITY = "documents with no entity in a highlight"
_LOWERCASED = "lowercased documents, which need `.question` files, a `query` field or an uncased --ner model"


def query_rows(
    staging: Staging, find: FindEntities, left_out: Counter[str], *, by_hash: bool, held_out: float
) -> Iterator[tuple[Split, Story | Rewrite]]:
    """Every row with its split. `left_out` counts what gives none."""
    hash_splits = authors_splits(staging.count_documents())
    left_out["questions without their story"] = staging.count_questions_without_story()
    for document in staging.documents():
        story = _story(document, find)
        if not story.queries:
            left_out[_NO_ENTITY if document.text != document.text.lower() else _LOWERCASED] += 1
            continue
        split = next(hash_splits) if by_hash else document.stated or stable_split(document.key, held_out)
        yield split, story
        for rewrite in copied_highlights(story):
            # A held-out rewrite may have taken its sentence from a training story.
            if staging.stated(fingerprint(rewrite.sentence)) in (None, split):
                yield split, rewrite
    for key, rewrite in staging.rewrites():
        yield staging.stated(key) or stable_split(key, held_out), rewrite


def _story(document: Gathered, find: FindEntities) -> Story:
    """A row's own query stands. A highlight answers each entity in it or, given `.question` files, each answer."""
    summaries = [summary for _, summary in document.summaries]
    entities = (known_names(document.names) if document.names else find)(summaries, document.text)
    asked: dict[str, tuple[str, list[Reference]]] = {}
    for (own_query, summary), spans in zip(document.summaries, entities, strict=True):
        if own_query:
            queries = [own_query]
        elif document.answers:
            queries = [answer for answer in document.answers if known_names([answer])([summary], "")[0]]
        else:
            queries = [summary[start:end] for start, end in spans]
        reference = Reference(summary, spans)
        for query in queries:
            _, references = asked.setdefault(query.casefold(), (query, []))
            if reference not in references:
                references.append(reference)
    numbered = (
        Query(f"{document.id}.{number}", query, tuple(references))
        for number, (query, references) in enumerate(asked.values(), 1)
    )
    return Story(document.id, document.text, tuple(numbered))
