"""The model proxy: the only way out of a workspace. It runs on the host, serves one trial, and holds the real key."""

import json
import re
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache

import httpx

from ..gateway.apis import APIS, Answer, Api
from ..gateway.exchange import Exchange
from ..gateway.prices import bill
from ..gateway.providers import provider_of
from ..gateway.retries import Outage, is_passing, persist, retries
from ..sandbox.ports import Connection
from ..schema.errors import Fault, ProviderError, Refused, TrialOver
from ..schema.events import Action, Message
from ..store.redaction import SHORTEST_SECRET
from ..trial.trial import Trial
from .transcript import Transcript

MAX_CALLS_AT_ONCE = 8
_PASSED_HEADERS = ("anthropic-version", "anthropic-beta", "openai-beta", "user-agent")
_AGENTS_OWN = re.compile(
    r"context.(length|window|limit|size)|prompt is too long|maximum number of tokens|request_too_large"
    r"|content.(policy|filter)|invalid_prompt",
    re.IGNORECASE,
)
"""Errors that the conversation itself causes."""


class _Unanswered(ProviderError):
    """A failure that the program has seen, so that only the program can ask again."""


class Proxy:
    def __init__(self, trial: Trial, model: str, transcript: Transcript) -> None:
        self.provider, self.name = provider_of(model)
        self._trial, self._model, self._key = trial, model, self.provider.key
        self._routes = {
            endpoint.format(self.name): api
            for api in APIS
            if api.provider is self.provider
            for endpoint in api.endpoints
        }
        self._client = httpx.Client(base_url=self.provider.url, verify=_certificates())
        self._transcript = transcript
        self._room = threading.Condition()
        self._under_way = self._failures_in_a_row = 0
        self.closed = False
        """Once set, no further call is made."""
        self.answered = False
        self.abandoned = False
        """Whether a call was still under way when it closed."""
        self.failure: Fault | None = None
        """Why the latest call failed, unless the agent itself was the cause."""
        self.refusal: str | None = None
        """Why the latest request was refused."""

    def handle(self, connection: Connection) -> None:
        Exchange(connection, self.respond)

    def close(self) -> None:
        self.closed, self.abandoned = True, self._under_way > 0
        self._client.close()

    def respond(self, exchange: Exchange) -> None:
        try:
            if self.closed:
                raise TrialOver("the trial is over")
            endpoint = exchange.path.removeprefix(self.provider.prefix)
            if exchange.command != "POST":
                return exchange.refuse(405, "only POST is allowed")
            # Read first: closing with unread data would reset the connection, and lose the refusal.
            request = exchange.read_json()
            if not (api := self._routes.get(endpoint)):
                raise Refused(f"{exchange.path:.100} is not an inference endpoint of {self._model}")
            try:
                request = api.admit(request, self.name)
                self._transcript.answer(api.results(request))
            except RecursionError:
                raise Refused("the request is nested too deeply") from None
            with self._place():
                self._relay(api, endpoint, json.dumps(request).encode(), exchange)
        except Refused as refusal:
            self.refusal = str(refusal)
            with suppress(TrialOver):
                self._trial.report(Action(tool="model proxy", output=f"refused: {refusal}"))
            exchange.refuse(400, str(refusal))
        except (TrialOver, Fault) as ending:
            if not self.closed and isinstance(ending, Fault):
                self.failure = ending
            self.closed = True
            exchange.refuse(400, "the trial is over")

    @contextmanager
    def _place(self) -> Iterator[None]:
        """Calls that are under way hold their step, so that parallel ones cannot overdraw the limit."""
        with self._room:
            self._room.wait_for(lambda: self._under_way < max(1, min(MAX_CALLS_AT_ONCE, self._trial.steps_left)))
            self._under_way += 1
        try:
            yield
        finally:
            with self._room:
                self._under_way -= 1
                self._room.notify_all()

    def _relay(self, api: Api, endpoint: str, body: bytes, exchange: Exchange) -> None:
        headers = {name: value for name in _PASSED_HEADERS if (value := exchange.header(name))}
        headers |= {"content-type": "application/json", api.key_header[0]: api.key_header[1].format(self._key)}
        # The end of a reply is held back until it is accounted for, since the program acts on it at once.
        held = bytearray()

        def attempt(seconds: float) -> None:
            answer = Answer()
            with closing(self._open(endpoint, headers, body, seconds)) as response:
                exchange.begin(response.status_code, kind := response.headers.get("content-type", ""))
                streamed = response.is_success and "event-stream" in kind
                for lines in self._lines(response):
                    if streamed:
                        api.read(answer, lines, streamed)
                    (exchange.send if streamed and not (answer.complete or answer.error) else held.extend)(lines)
            if not response.is_success:
                answer.error = f"status {response.status_code}: {held.decode(errors='replace')}"
            elif not streamed:
                api.read(answer, bytes(held), streamed)
            self._account(answer)

        try:
            persist(attempt, self._trial)
        except _Unanswered as failure:
            self.failure = failure
            self._failures_in_a_row += 1
            self.closed |= self._failures_in_a_row > retries()
        exchange.send(bytes(held), last=True)

    def _open(self, endpoint: str, headers: Mapping[str, str], body: bytes, seconds: float) -> httpx.Response:
        if self.closed:
            raise TrialOver("the trial is over")
        request = self._client.build_request("POST", endpoint, headers=headers, content=body, timeout=seconds)
        try:
            response = self._client.send(request, stream=True)
            if response.is_success:
                return response
            said = self._without_key(response.read()).decode(errors="replace")
        except httpx.HTTPError as error:
            raise self._noted(Outage(f"{self._model}: {type(error).__name__}: {error}")) from None
        problem = f"{self._model}: status {response.status_code}: {said:.1000}"
        if is_passing(response.status_code):
            raise self._noted(Outage(problem, response.headers))
        # The program may be able to mend its request, as by shortening the conversation.
        if response.status_code in (400, 413, 422):
            return response
        raise ProviderError(problem)

    def _noted(self, outage: Outage) -> Outage:
        """The program may give up before the proxy does."""
        if not self.closed:
            self.failure = outage
        return outage

    def _lines(self, response: httpx.Response) -> Iterator[bytes]:
        """Whole lines, as they arrive, so that none hides a part of the key."""
        rest, deadline = b"", time.monotonic() + self._trial.seconds
        with suppress(httpx.HTTPError, httpx.StreamError):
            for chunk in response.iter_bytes():
                if self.closed or time.monotonic() > deadline:
                    return
                lines, end, rest = (rest + chunk).rpartition(b"\n")
                yield self._without_key(lines + end)
        yield self._without_key(rest)

    def _without_key(self, data: bytes) -> bytes:
        return data.replace(self._key.encode(), b"[redacted]") if len(self._key) >= SHORTEST_SECRET else data

    def _account(self, answer: Answer) -> None:
        """A reply that broke off is paid for, but is no step."""
        if answer.complete or answer.tokens.input:
            usage = bill(self._model, answer.tokens, steps=int(answer.complete))
            self._trial.report(Message(text=answer.text, reasoning=answer.reasoning, model=self._model, usage=usage))
        if self.closed:
            raise TrialOver("the trial is over")
        if not (answer.complete or _AGENTS_OWN.search(answer.error)):
            raise _Unanswered(f"{self._model}: {answer.error or 'the reply broke off':.1000}")
        self.answered, self.failure, self.refusal, self._failures_in_a_row = True, None, None, 0
        self._transcript.expect(answer.calls.values() if answer.complete else ())


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
