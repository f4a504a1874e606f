"""A live experiment: which arm a user is in, and what is logged of their searches and clicks."""

import hashlib
import hmac
import os
import uuid
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from snippetizer.errors import SnippetizerError
from snippetizer.snippet import METHODS, Method, Snippet

from .hits import hits_of
from .request import strip_options
from .settings import checked
from .ubi import Log, event
from .wire import as_count, as_object

KEY_VARIABLE = "SNIPPETIZER_LOG_KEY"
MAX_ID_CHARS = 512  # the engines' own limit on a document's id
MAX_POSITION = 1_000_000


class _ArmSettings(msgspec.Struct, forbid_unknown_fields=True):
    share: Annotated[float, Meta(gt=0, le=1e9)]
    method: Literal[Method, "engine"] | None = None
    model: str | None = None


class _Settings(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    log: str
    arms: Annotated[dict[str, Any], Meta(min_length=2)]
    key: str = ""
    log_queries: bool = False
    user_header: Annotated[str, Meta(pattern="^[A-Za-z0-9_-]+$")] = "X-Snippetizer-User"
    forward_ubi: bool = False


@dataclass(frozen=True)
class Arm:
    """`overrides` replace the operator's snippet options. None stands for the engine's own highlighter."""

    name: str
    share: float
    overrides: dict[str, Any] | None


@dataclass(frozen=True)
class Visit:
    """One search by one user."""

    arm: Arm
    user: str
    query_id: str | None
    offset: int


class Experiment:
    """Built from the `[experiment]` table of the settings. Thread-safe."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        self._settings = settings = checked(table, _Settings, "experiment")
        self.user_header = settings.user_header.lower()
        self._arms = [_arm(name, given) for name, given in settings.arms.items()]
        total = sum(arm.share for arm in self._arms)
        self._split = {arm.name: arm.share / total for arm in self._arms}
        self._bounds = list(accumulate(self._split.values()))[:-1]
        self._key = _utf8(settings.key or os.environ.get(KEY_VARIABLE, ""))
        if not self._key:
            raise SnippetizerError(
                f"An experiment needs a secret with which to hash users and queries. Set {KEY_VARIABLE} "
                "(or experiment.key), to the same value on every replica."
            )
        self._log = Log(Path(settings.log))

    @property
    def overrides(self) -> list[dict[str, Any]]:
        """The options of each arm that makes snippets."""
        return [arm.overrides for arm in self._arms if arm.overrides is not None]

    def assign(
        self, body: dict[str, Any], headers: Mapping[str, str], params: Mapping[str, str] | None = None
    ) -> Visit | None:
        """The search's place in the experiment, or None if it names no user. Takes `ext.ubi` out of `body`."""
        ubi = as_object(as_object(body.get("ext")).get("ubi"))
        if not self._settings.forward_ubi:
            strip_options(body, "ubi")
        ids = (headers.get(self.user_header), ubi.get("user_id"), ubi.get("client_id"), ubi.get("session_id"))
        user = next((str(each) for each in ids if isinstance(each, str | int) and each != ""), None)
        if user is None:
            return None
        offset = as_count((params or {}).get("from", body.get("from")), 0)
        return Visit(self.arm_of(user), user, _id(ubi.get("query_id")), offset)

    def arm_of(self, user: str) -> Arm:
        """The same on every replica. The experiment's name is hashed in, so the next one deals users afresh."""
        digest = hashlib.sha256(_utf8(f"{self._settings.name}\0{user}")).digest()
        return self._arms[bisect_right(self._bounds, int.from_bytes(digest[:6]) / 2**48)]

    def record(
        self, visit: Visit, query: str, reply: dict[str, Any], snippets: Sequence[Snippet | None], seconds: float
    ) -> None:
        """Logs a search and its impressions, and names the arm in `reply`. `snippets` go with its hits, in order."""
        ext = reply.setdefault("ext", {})
        query_id = visit.query_id or _id(as_object(ext.get("ubi")).get("query_id")) or str(uuid.uuid4())
        arm = {"experiment": self._settings.name, "arm": visit.arm.name}
        ext["snippetizer"] = arm | {"query_id": query_id}

        ids = [hit.get("_id", "") for hit in hits_of(reply)]
        made = [snippet for snippet in snippets if snippet]
        client_id = self._hash(visit.user)
        search = {
            "query_id": query_id,
            "client_id": client_id,
            "user_query": query if self._settings.log_queries else self._hash(" ".join(query.casefold().split())),
            "query_response_hit_ids": ids,
            "query_attributes": {
                **arm,
                "split": self._split,
                "model": next((snippet.model for snippet in made if snippet.model), None),
                "latency_ms": round(seconds * 1000, 1),
                "offset": visit.offset,
                "query_hashed": not self._settings.log_queries,
                "methods": Counter(snippet.method for snippet in made),
                "fallbacks": Counter(snippet.fallback_reason for snippet in made if snippet.fallback_reason),
            },
        }
        impressions = [
            event("impression", query_id, hit_id, visit.offset + rank, arm=visit.arm.name, **_authorship(snippet))
            | {"client_id": client_id}
            for rank, (hit_id, snippet) in enumerate(zip(ids, [*snippets, *[None] * len(ids)], strict=False), 1)
        ]
        self._log.write([search, *impressions])

    def click(self, query_id: Any, object_id: Any, position: Any) -> bool:
        """Logs a click on the hit at `position`, counted from 1. True once it is on disk."""
        for name, value in (("query_id", query_id), ("object_id", object_id)):
            if _id(value) is None:
                raise SnippetizerError(f"A click's {name} must be text of 1 to {MAX_ID_CHARS} characters")
        if type(position) is not int or not 1 <= position <= MAX_POSITION:
            raise SnippetizerError("A click's position must be a whole number, counted from 1")
        return self._log.write([event("click", str(query_id), str(object_id), position)], sync=True)

    def _hash(self, text: str) -> str:
        return hmac.new(self._key, _utf8(text), "sha256").hexdigest()[:32]


def _arm(name: str, given: Any) -> Arm:
    """`auto = 50` is short for `auto = { share = 50, method = "auto" }`."""
    where = f"experiment.arms.{name}"
    arm = checked(given if isinstance(given, Mapping) else {"share": given}, _ArmSettings, where)
    method = arm.method or ("auto" if arm.model else name)
    if method == "engine":
        return Arm(name, arm.share, None)
    if method not in METHODS:
        raise SnippetizerError(f"{where}: give it a model, or a method: engine, {', '.join(METHODS)}")
    return Arm(name, arm.share, {"method": method} | ({"model": arm.model} if arm.model else {}))


def _authorship(snippet: Snippet | None) -> dict[str, str | None]:
    return {name: getattr(snippet, name, None) for name in ("method", "model", "fallback_reason")}


def _id(value: Any) -> str | None:
    return str(value) if type(value) in (str, int) and 0 < len(str(value)) <= MAX_ID_CHARS else None


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
