"""Questions from agents on the host: to the three providers in their own APIs, and to all others through litellm."""

import json
import queue
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from ..schema.events import Message
from ..store.redaction import Redactor
from .apis import APIS, CHAT, RESPONSES, Answer, Api, Call, Question
from .apis.base import Json, valid_json, without_empty
from .calls import Account, Deadline, call
from .failures import Outage, Rejected, Unanswerable, classify
from .litellm_library import load_litellm
from .model import Model
from .prices import warn_once
from .providers import ANTHROPIC, OPENAI


@dataclass(frozen=True)
class Reply:
    message: Message
    """The text, the visible reasoning and the usage."""
    calls: list[Call]
    cut: bool
    """Whether it was cut at its length limit."""
    turn: list[Json]
    """How it goes back to the model, with its reasoning: see `Question.messages`."""
    litellm_response: Any = None

    @cached_property
    def response(self) -> Any:
        """As litellm's ModelResponse."""
        if self.litellm_response:
            return self.litellm_response
        usage = self.message.usage
        assert usage
        said = {"role": "assistant", "content": self.message.text, "reasoning_content": self.message.reasoning}
        return load_litellm().ModelResponse(
            model=self.message.model,
            choices=[{"message": said, "finish_reason": "length" if self.cut else "stop"}],
            usage={"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
            | {"total_tokens": usage.tokens},
        )


def api_of(model: Model) -> Api | None:
    """Responses carries the reasoning of OpenAI's models. Users' own servers often speak only Chat Completions."""
    if model.provider is not OPENAI:
        return next((api for api in APIS if api.provider is model.provider), None)
    if model.options.api:
        return CHAT if model.options.api == "chat" else RESPONSES
    facts = model.facts
    if not facts:
        return CHAT if OPENAI.is_redirected else RESPONSES
    needs_responses = facts.get("supports_reasoning") or facts.get("mode") == "responses"
    return RESPONSES if needs_responses and facts.get("litellm_provider") == "openai" else CHAT


class Client:
    """One agent's line to one model. `ask` raises ProviderError, Unanswerable or TrialOver."""

    def __init__(self, model: Model, account: Account | None) -> None:
        with account.preparing() if account else nullcontext():
            from .upstream import Upstream  # It needs the `models` extra.

            self._model, self._account, self._api = model, account, api_of(model)
            self._upstream = Upstream(model) if model.provider else None
        self._answered = False
        self._summaries_allowed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._upstream:
            self._upstream.close()

    def ask(self, question: Question) -> Reply:
        if not self._api:
            return self._ask_other_provider(question)
        try:
            answer = call(self._model, partial(self._attempt, self._api, question), self._account)
        except Rejected as rejection:
            if not self._adapt_to(rejection):
                raise
            return self.ask(question)
        self._answered = True
        return _reply(answer, self._api.turn(answer))

    def _attempt(self, api: Api, question: Question, answer: Answer, deadline: Deadline) -> None:
        assert self._upstream
        model = self._model
        request = api.compose(model, question)
        if not self._summaries_allowed:
            request["reasoning"].pop("summary")
        request = model.with_own_fields(request)
        if not request.get("stream"):
            request.pop("stream_options", None)
        self._upstream.ask(api, api.endpoints[0].format(model.name), request, api.headers(model), answer, deadline)

    def _adapt_to(self, rejection: Rejected) -> bool:
        """Whether the first request asked for something of our own choice that this server or account lacks."""
        if self._api is not RESPONSES or self._answered:
            return False
        if self._summaries_allowed and "reasoning summaries" in str(rejection):
            self._summaries_allowed = False
            return True
        if rejection.status in (404, 405) and OPENAI.is_redirected and not self._model.options.api:
            warn_once(f"{self._model.id} is not served by Responses: trying Chat Completions, which drops reasoning")
            self._api = CHAT
            return True
        return False

    def _ask_other_provider(self, question: Question) -> Reply:
        request = json.loads(valid_json(CHAT.compose(self._model, question)))
        if question.continues and "claude" in self._model.id.lower():
            request["cache_control_injection_points"] = [{"location": "message", "index": -1}]
        return ask_through_litellm(self._model, request, self._account)


def ask_through_litellm(model: Model, arguments: Mapping[str, Any], account: Account | None) -> Reply:
    """`arguments` go to `litellm.completion`."""
    with account.preparing() if account else nullcontext():
        litellm = load_litellm()
    chosen = model.options
    defaults = without_empty(
        # No effort unless it was asked for: the caller's own arguments may not go with reasoning.
        reasoning_effort=chosen.effort and model.effort,
        temperature=chosen.temperature,
        top_p=chosen.top_p,
        max_tokens=chosen.max_tokens,
        extra_headers=model.headers,
        extra_body=model.with_own_fields({}),
        drop_params=True,
    )
    if model.provider:
        # litellm appends the version itself for Anthropic.
        url = model.provider.url.removesuffix(ANTHROPIC.version if model.provider is ANTHROPIC else "")
        defaults |= {"api_key": model.provider.key, "api_base": url}
    name = f"openai/responses/{model.name}" if chosen.api == "responses" else model.id
    fixed = {"model": name, "stream": True, "stream_options": {"include_usage": True}}
    arguments = {**defaults, **arguments, **fixed, "num_retries": 0, "max_retries": 0}
    chunks: list[Any] = []

    def attempt(answer: Answer, deadline: Deadline) -> None:
        chunks.clear()
        answer.request_size = len(str(arguments["messages"]))
        end = time.monotonic() + deadline.whole
        for chunk in _litellm_chunks(model, arguments, deadline.silence):
            chunks.append(chunk)
            CHAT.absorb(answer, chunk.model_dump())
            if time.monotonic() > end:
                answer.cut_off()
                break
        # litellm reports some failures as a finished reply of no tokens.
        is_empty = answer.ending == "finished" and not (answer.size or answer.tokens.output)
        if is_empty or not answer.complete:
            raise Outage(f"{model.id}: the reply is empty, or broke off")

    answer = call(model, attempt, account)
    response = litellm.stream_chunk_builder(chunks)
    return _reply(answer, [response.choices[0].message.model_dump(exclude_none=True)], response)


def _litellm_chunks(model: Model, arguments: Mapping[str, Any], silence: float) -> Iterator[Any]:
    """litellm reads in a thread of its own, because it waits for ever on a server that only keeps the line alive."""
    arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
    abandoned = threading.Event()

    def read() -> None:
        try:
            for chunk in load_litellm().completion(**{**arguments, "timeout": silence}):
                if abandoned.is_set():
                    return
                arrived.put(chunk)
            arrived.put(None)
        except Exception as error:  # noqa: BLE001 - handed to the thread that waits
            arrived.put(error)

    threading.Thread(target=read, name="litellm", daemon=True).start()
    try:
        for chunk in iter(lambda: arrived.get(timeout=silence), None):
            if isinstance(chunk, Exception):
                raise _translate(model, chunk)
            yield chunk
    except queue.Empty:
        raise Outage(f"{model.id}: no word from the model for {silence:g} s") from None
    finally:
        abandoned.set()


def _translate(model: Model, error: Exception) -> Exception:
    litellm = load_litellm()
    text = model.without_secrets(str(error)).partition("\nTraceback")[0]
    if isinstance(error, litellm.ContextWindowExceededError | litellm.ContentPolicyViolationError):
        return Unanswerable(f"{model.id}: {text:.1000}")
    if not isinstance(error, tuple(litellm.LITELLM_EXCEPTION_TYPES)):
        return error
    headers = getattr(error, "litellm_response_headers", None)
    return classify(model.id, getattr(error, "status_code", None), text, headers)


def _reply(answer: Answer, turn: list[Json], response: Any = None) -> Reply:
    assert answer.message
    if answer.ending == "refusal":
        words = Redactor().text(answer.message.text)
        raise Unanswerable(f"the model refused to answer: {words:.300}".removesuffix(": "))
    return Reply(answer.message, list(answer.calls.values()), answer.ending == "length", turn, response)
