"""The model proxy: the gateway for a client that speaks HTTP. It serves one trial and one model, and holds the key."""

import hmac
import io
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Protocol

import httpx

from ..schema.errors import Fault, ProviderError, Refused, TrialOver
from ..schema.events import Action
from .apis import APIS, Answer, Api, Call
from .apis.base import Json
from .calls import Account, Deadline, call, settle
from .exchange import Exchange
from .failures import Outage, Rejected, Unanswerable
from .model import Model
from .retries import retries
from .upstream import Upstream

_PASSED_HEADERS = (
    *("anthropic-version", "anthropic-beta", "openai-beta", "user-agent"),
    "x-openai-internal-codex-responses-lite",
)
CLOSING_SECONDS = 5
"""How long a reply that is under way when the proxy closes may take to bring its counts."""
_MENDABLE = (400, 413, 422)
"""The client may be able to mend such a request, as by shortening the conversation."""


class ToolWatcher(Protocol):
    """Hears of the tool calls that pass, and of their output."""

    def expect(self, calls: Iterable[Call]) -> None: ...

    def answer(self, results: Iterable[tuple[str, str]]) -> None: ...


class _SeenByClient(ProviderError):
    """A failure after a part of the reply has gone out, so that only the client can ask again."""


class Proxy:
    def __init__(
        self, model: Model, account: Account, watcher: ToolWatcher | None = None, password: str | None = None
    ) -> None:
        """With a `password`, a client must give that as its key."""
        assert model.provider
        self._model, self._account, self._watcher, self._password = model, account, watcher, password
        apis = [api for api in APIS if api.provider is model.provider]
        prefix = model.provider.prefix
        self._routes = {
            prefix + endpoint.format(model.name): (api, endpoint.format(model.name))
            for api in apis
            for endpoint in api.endpoints
        }
        self._upstream = Upstream(model)
        self._lock = threading.Condition()
        self._arriving: dict[int, Answer] = {}
        self._under_way = self._failures_in_a_row = 0
        self._warnings: dict[tuple[int, str], str] = {}
        self.closed = False
        """Once set, no further call is made."""
        self.answered = False
        self.declined = False
        """Whether the model refused to give its latest answer."""
        self.abandoned = False
        """Whether a call was still under way when it closed."""
        self.turned_away = False
        """Whether it has told a client that the trial is over."""
        self.failure: Fault | None = None
        """Why the latest call failed, unless the agent itself was the cause."""
        self.refusal: str | None = None
        """Why the latest request was refused."""

    def handle(self, connection: io.RawIOBase) -> None:
        Exchange(connection, self._respond)

    def close(self) -> None:
        with self._lock:
            self.closed, self.abandoned = True, self._under_way > 0
            self._lock.wait_for(lambda: not self._arriving, CLOSING_SECONDS)
            unfinished = list(self._arriving.values())
        self._upstream.close()
        with suppress(TrialOver):
            for answer in unfinished:
                settle(self._model, answer, self._account, abandoned=True)

    def _respond(self, exchange: Exchange) -> None:
        if exchange.command != "POST":
            return exchange.refuse(405, "only POST is allowed")
        try:
            # Read first: closing with unread data would reset the connection, and lose the refusal.
            request = exchange.read_json()
            if not self._knows_password(exchange):
                return exchange.refuse(401, "the key is not this endpoint's `api_key`")
            self._require_open()
            if exchange.path not in self._routes:
                raise Refused(f"{exchange.path:.100} is not an inference endpoint of {self._model.id}")
            api, endpoint = self._routes[exchange.path]
            self._relay(api, endpoint, self._admit(api, request), exchange)
        except Refused as refusal:
            self.refusal = str(refusal)
            with suppress(TrialOver):
                self._account.record(Action(tool="model proxy", output=f"refused: {refusal}"))
            exchange.refuse(400, str(refusal))
        except (TrialOver, Fault) as ending:
            if not self.closed and isinstance(ending, Fault):
                self.failure = ending
            self.closed = self.turned_away = True
            exchange.refuse(400, "the trial is over")

    def _knows_password(self, exchange: Exchange) -> bool:
        if not self._password:
            return True
        given = (exchange.header(api.key_header[0]).removeprefix("Bearer ") for api in APIS)
        return any(hmac.compare_digest(key, self._password) for key in given)

    def _require_open(self) -> None:
        if self.closed:
            raise TrialOver("the trial is over")

    def _admit(self, api: Api, request: Json) -> Json:
        try:
            request = api.admit(request, self._model.name)
            if self._watcher:
                self._watcher.answer(api.results(request))
            self._warn_of_limits(api, request)
        except RecursionError:
            raise Refused("the request is nested too deeply") from None
        return self._model.with_own_fields(request)

    def _warn_of_limits(self, api: Api, request: Json) -> None:
        """Add the warning to the latest tool's output. Earlier ones go in again, so that the model's past is stable."""
        warning = self._account.warning
        if not (warning or self._warnings):
            return
        outputs = list(api.outputs(request))
        for position, (id, node, name) in enumerate(outputs, 1):
            place = position, str(id)
            if warning and position == len(outputs):
                self._warnings.setdefault(place, warning)
            if place in self._warnings:
                api.append_to_output(node, name, self._warnings[place])

    def _relay(self, api: Api, endpoint: str, request: Json, exchange: Exchange) -> None:
        headers = {name: exchange.header(name) for name in _PASSED_HEADERS if exchange.header(name)}
        reply = _RelayedReply(exchange)

        def attempt(answer: Answer, deadline: Deadline) -> None:
            self._require_open()
            reply.restart()
            try:
                with self._awaiting(answer):
                    self._upstream.ask(api, endpoint, request, headers, answer, deadline, partial(reply.take, answer))
            except Outage as outage:
                self._require_open()
                # The client may give up before we do.
                self.failure = outage
                if exchange.begun:
                    raise _SeenByClient(str(outage)) from None
                raise

        with self._lock:
            self._under_way += 1
        try:
            answer = call(self._model, attempt, self._account)
        except Unanswerable:
            self._note_answer(Answer())
        except (_SeenByClient, Rejected) as failure:
            if isinstance(failure, Rejected) and failure.status not in _MENDABLE:
                raise
            self._note_failure(failure)
        else:
            self._note_answer(answer)
        finally:
            with self._lock:
                self._under_way -= 1
        reply.finish()

    @contextmanager
    def _awaiting(self, answer: Answer) -> Iterator[None]:
        """`close` waits for this block, so that the answer is charged before the trial is scored."""
        with self._lock:
            self._arriving[id(answer)] = answer
        try:
            yield
        finally:
            with suppress(TrialOver):
                settle(self._model, answer, self._account)
            with self._lock:
                del self._arriving[id(answer)]
                self._lock.notify_all()

    def _note_answer(self, answer: Answer) -> None:
        self._require_open()
        self.answered, self.declined = True, answer.ending == "refusal"
        self.failure, self.refusal, self._failures_in_a_row = None, None, 0
        if self._watcher:
            self._watcher.expect(answer.calls.values())

    def _note_failure(self, failure: ProviderError) -> None:
        with self._lock:
            self.failure = failure
            self._failures_in_a_row += 1
            if self._failures_in_a_row > retries():
                self.closed = True


class _RelayedReply:
    """A reply on its way to the client.

    A stream's opening events are held back, so that an error that follows them can be retried unseen. Its end is held
    back until it is accounted for, since the client acts on it at once.
    """

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._head = 502, "text/plain"
        self._held = bytearray()

    def restart(self) -> None:
        self._held.clear()

    def take(self, answer: Answer, response: httpx.Response, lines: bytes) -> None:
        self._head = response.status_code, response.headers.get("content-type", "")
        self._held += lines
        if answer.begun and not (answer.ending or answer.error):
            self._send(last=False)

    def finish(self) -> None:
        self._send(last=True)

    def _send(self, last: bool) -> None:
        if not self._exchange.begun:
            self._exchange.begin(*self._head)
        self._exchange.send(bytes(self._held), last)
        self._held.clear()
