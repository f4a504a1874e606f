"""The path of every search, in the wrapper and the proxy alike: read, edit, send, and enrich or send again."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from snippetizer import SnippetizerError

from .call import Call, Reply, Send
from .edit import ELASTICSEARCH_CAP, OPENSEARCH_CAP, edit_search
from .experiment import Experiment, Visit
from .metrics import ENRICH_SECONDS, SEARCH_SECONDS, failed
from .reply import enrich
from .request import Search, read_search, strip_options
from .settings import Settings
from .wire import Json, as_list, as_object, as_text, encode, parse_request, split_msearch
from .writers import Writers

_REFUSALS = (400, 413, 500)
_STRUGGLING = re.compile(
    rb"rejected_execution|circuit_breaking|timeout_exception|no_shard_available|unavailable_shards"
    rb"|node_(not_connected|disconnected|closed)|task_cancelled"
)


@dataclass
class _Part:
    """One search of a call.

    Attributes:
        header: Its header line, in an `_msearch`.
        plain: The caller's body, less our own options.
        search: What it asks of us, if anything.
        edit: The body that is sent in place of `plain`, and what that adds.
    """

    header: bytes | None
    plain: bytes
    search: Search | None = None
    visit: Visit | None = None
    edit: tuple[bytes, Search] | None = None


class Bridge:
    """What the searches of one process share. Thread-safe.

    Attributes:
        cap: How the engine spells its highlighter's limit. A wrong guess costs one refused request.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cap = ELASTICSEARCH_CAP
        self.experiment = Experiment(settings.experiment) if settings.experiment is not None else None
        choices = settings.all_options()
        if self.experiment:
            choices += [options.but(arm, "experiment") for options in choices for arm in self.experiment.overrides]
        self.writers = Writers(settings, choices)
        # More threads than can wait for the model, so that a search that needs none is never stuck behind them.
        self.pool = ThreadPoolExecutor(settings.queue + 2, "snippetizer")

    def begin(self, call: Call) -> "Exchange | None":
        """The exchange that serves `call`, or None if that is best sent as it came.

        Raises:
            SnippetizerError: `ext.snippetizer` is wrong.
        """
        if len(call.body) > self.settings.max_request_bytes:
            return None
        try:
            exchange = Exchange(self, call, self._read(call))
        except SnippetizerError:
            raise
        except RecursionError:
            return None
        except Exception:
            failed("read", "the search is relayed unread", trace=True)
            return None
        return exchange if exchange.needed else None

    def _read(self, call: Call) -> list[_Part]:
        if not call.multi:
            return [self._read_part(call, call.index, None, call.body)]
        parts = []
        for header, body in split_msearch(call.body) or ():
            named = as_object(parse_request(header)).get("index")
            parts.append(self._read_part(call, ",".join(map(as_text, as_list(named))) or call.index, header, body))
        return parts

    def _read_part(self, call: Call, index: str, header: bytes | None, raw: bytes) -> _Part:
        if (body := parse_request(raw)) is None:
            return _Part(header, raw)
        ext = dict(as_object(body.get("ext")))
        options = self.settings.options_for(index)
        visit = self.experiment.assign(body, call.headers, call.params) if self.experiment else None
        if visit and visit.arm.overrides:
            options = options.but(visit.arm.overrides, "experiment")
        search = read_search(body | {"ext": ext}, call.params, options)
        strip_options(body)
        plain = raw if call.signed or as_object(body.get("ext")) == ext else encode(body)
        return _Part(header, plain, search, visit) if search.targets else _Part(header, plain)


class Exchange:
    """One call. `run` serves it on an event loop, and `run_sync` in the caller's thread."""

    def __init__(self, bridge: Bridge, call: Call, parts: list[_Part]) -> None:
        self._bridge, self._call, self._parts = bridge, call, parts
        self._started = time.monotonic()
        room = bridge.settings.max_hits
        self._editable = []
        for part in parts:
            if part.search and not _engine_arm(part):
                if part.search.size > room:  # unedited, its reply can go back as it is, however large
                    part.search = replace(part.search, size=room)
                elif call.editable:
                    self._editable.append(part)
                room -= part.search.size
        self._edit(bridge.cap)

    @property
    def needed(self) -> bool:
        """Whether there is a snippet to make, or an option of ours to take out."""
        return any(part.search for part in self._parts) or _body(self._parts) not in (b"", self._call.body)

    async def run(self, send: Send) -> Reply:
        """The reply with its snippets. What `send` raises passes through."""
        return await self._run(send, partial(asyncio.get_running_loop().run_in_executor, self._bridge.pool))

    def run_sync(self, send: Callable[[bytes], Reply]) -> Reply:
        """The same steps. Nothing that they await ever waits, so one push takes them to the end."""
        try:
            self._run(partial(_at_once, send), _at_once).send(None)
        except StopIteration as done:
            reply: Reply = done.value
        return reply

    async def _run(self, send: Send, offload: Callable[..., Awaitable[Any]]) -> Reply:
        reply = await self._send_edited(send)
        if spoilt := self._spoilt(reply):
            unread, before = reply.status == 200 and not self._answers(reply), _faults(reply)
            reply = await self._send_again(send, reply, spoilt)
            if unread:
                failed("size", "the reply to an edited search was too large or unreadable, so the original was sent")
            elif reply.status == 200 and _faults(reply) != before:  # else the fault is the caller's own
                failed("edit", "the engine refused an edited search, so the original was sent")
        if self._answers(reply) and any(part.search for part in self._parts):
            lost = await offload(self._enrich, reply, time.monotonic())
            if lost:
                reply = await self._send_again(send, reply, lost)
        SEARCH_SECONDS.observe(time.monotonic() - self._started)
        return reply

    def _edit(self, cap: str) -> None:
        self._cap = cap
        for part in self._editable:
            body = parse_request(part.plain)
            if body and part.search:
                search = edit_search(body, self._call.params, part.search, cap)
                part.edit = (encode(body), search) if search != part.search else None

    async def _send_edited(self, send: Send) -> Reply:
        reply = await send(self._outgoing())
        if reply.status == 400 and self._editable and f"unknown field [{self._cap}]" in str(reply.data):
            self._edit(OPENSEARCH_CAP if self._cap == ELASTICSEARCH_CAP else ELASTICSEARCH_CAP)
            reply = await send(self._outgoing())
            if reply.status == 200:
                self._bridge.cap = self._cap
        return reply

    def _outgoing(self) -> bytes:
        return self._call.body if self._call.signed else _body(self._parts)

    def _answers(self, reply: Reply) -> list[tuple[_Part, Json]]:
        """Each part with its own reply, or nothing if they cannot be told apart."""
        if reply.status != 200 or reply.data is None:
            return []
        answers = as_list(reply.data.get("responses")) if self._call.multi else [reply.data]
        return list(zip(self._parts, map(as_object, answers), strict=True)) if len(answers) == len(self._parts) else []

    def _spoilt(self, reply: Reply) -> list[_Part]:
        """The parts to send again as the caller wrote them: our edit may have failed them, or cannot be undone."""
        if answers := self._answers(reply):
            return [part for part, answer in answers if part.edit and _refused(answer.get("status", 200), answer)]
        edited = any(part.edit for part in self._parts)
        return self._parts if edited and (reply.status == 200 or _refused(reply.status, reply.data or {})) else []

    async def _send_again(self, send: Send, reply: Reply, parts: list[_Part]) -> Reply:
        for part in parts:
            part.edit = None
        again = await send(_body(parts))
        if len(parts) < len(self._parts) and reply.data:
            answers = as_list(as_object(again.data).get("responses"))
            if len(answers) != len(parts):
                if again.status == 200:  # too large to read, or thinned by filter_path: these cannot be put in place
                    return await self._send_again(send, reply, self._parts)
                # It failed as a whole, which must not cost the others their results.
                answers = [{"error": as_object(again.data).get("error", {}), "status": again.status}] * len(parts)
            fresh = {id(part): answer for part, answer in zip(parts, answers, strict=True)}
            reply.data["responses"] = [fresh.get(id(part), answer) for part, answer in self._answers(reply)]
            return reply
        return again

    def _enrich(self, reply: Reply, arrived: float) -> list[_Part]:
        """Returns the parts whose replies still hold our edit."""
        lost = []
        for part, answer in self._answers(reply):
            if part.search and "error" not in answer:
                try:
                    self._enrich_part(part, part.edit[1] if part.edit else part.search, answer, arrived)
                except Exception:
                    failed("enrich", "the engine's own reply is returned", trace=True)
                    lost += [part] if part.edit else []
        ENRICH_SECONDS.observe(time.monotonic() - arrived)
        return lost

    def _enrich_part(self, part: _Part, search: Search, answer: Json, arrived: float) -> None:
        stop_at = arrived + search.options.deadline
        write = partial(self._bridge.writers.write, options=search.options, stop_at=stop_at, caller=self._call.caller)
        snippets = [] if _engine_arm(part) else enrich(answer, search, write)
        if part.visit and self._bridge.experiment:
            try:
                seconds = time.monotonic() - self._started
                self._bridge.experiment.record(part.visit, search.targets[0].query, answer, snippets, seconds)
            except Exception:
                failed("experiment", "a search was not logged", trace=True)


def _engine_arm(part: _Part) -> bool:
    return part.visit is not None and part.visit.arm.overrides is None


def _body(parts: list[_Part]) -> bytes:
    bodies = ((part.header, part.edit[0] if part.edit else part.plain) for part in parts)
    return b"".join(body if header is None else b"%b\n%b\n" % (header, body) for header, body in bodies)


def _refused(status: int, answer: Json) -> bool:
    """Whether a search failed, wholly or on some shards, and not because the engine is short of time or room."""
    shards = as_object(answer.get("_shards"))
    if answer.get("timed_out") or not (status in _REFUSALS or (status == 200 and shards.get("failed"))):
        return False
    return not _STRUGGLING.search(encode([answer.get("error"), shards.get("failures")]))


def _faults(reply: Reply) -> list[tuple[bool, Any]]:
    """For each search, whether it failed and on how many shards."""
    answers = map(as_object, as_list(as_object(reply.data).get("responses", reply.data)))
    return [("error" in answer, as_object(answer.get("_shards")).get("failed")) for answer in answers]


async def _at_once(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)
