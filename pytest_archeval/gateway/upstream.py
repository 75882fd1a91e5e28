"""HTTP towards a provider. This is where the real key is added, and taken out of what comes back."""

import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import cache

import httpx

from ..store.redaction import REDACTED
from .apis import Answer, Api
from .apis.base import Json, valid_json
from .calls import Deadline
from .failures import Outage, classify
from .model import Model

MAX_REPLY = 256 << 20
_loading_certificates = threading.Lock()


class Upstream:
    """The connections of one agent. A pool for all trials would be searched from end to end for each request."""

    def __init__(self, model: Model) -> None:
        assert model.provider
        self._model, self._key, self._headers = model, model.provider.key, model.headers
        with _loading_certificates:
            certificates = _certificates()
        self._client = httpx.Client(base_url=model.provider.url, verify=certificates)

    def close(self) -> None:
        self._client.close()

    def ask(
        self,
        api: Api,
        endpoint: str,
        request: Json,
        headers: Mapping[str, str],
        answer: Answer,
        deadline: Deadline,
        on_lines: Callable[[httpx.Response, bytes], None] = lambda response, lines: None,
    ) -> None:
        """One attempt. `on_lines` gets each piece of any reply, once the answer has taken it in."""
        body = valid_json(request).encode()
        answer.request_size = len(body)
        key_name, key_form = api.key_header
        headers = {**headers, "content-type": "application/json", key_name: key_form.format(self._key), **self._headers}
        # A reply that is not streamed is silent until it is whole.
        silence = deadline.silence if request.get("stream") or "alt=sse" in endpoint else deadline.whole
        timeout = httpx.Timeout(silence, connect=min(silence, 30))
        outgoing = self._client.build_request("POST", endpoint, headers=headers, content=body, timeout=timeout)
        try:
            with closing(self._client.send(outgoing, stream=True)) as response:
                self._read(api, response, answer, Deadline(deadline.whole, silence), on_lines)
        except (httpx.HTTPError, httpx.StreamError) as error:
            if not answer.complete:
                cause = self._model.without_secrets(str(error))
                raise Outage(f"{self._model.id}: {type(error).__name__}: {cause}") from None
        if answer.error:
            raise classify(self._model.id, None, self._model.without_secrets(answer.error))
        if not answer.complete:
            raise Outage(f"{self._model.id}: the reply broke off")

    def _read(
        self,
        api: Api,
        response: httpx.Response,
        answer: Answer,
        deadline: Deadline,
        on_lines: Callable[[httpx.Response, bytes], None],
    ) -> None:
        streamed = response.is_success and "event-stream" in response.headers.get("content-type", "")
        whole = bytearray()
        start = heard = time.monotonic()
        for lines in self._lines(response):
            now = time.monotonic()
            if not streamed:
                whole += lines
            elif api.read(answer, lines, streamed=True):
                heard = now
            on_lines(response, lines)
            if now - heard > deadline.silence:
                raise httpx.ReadTimeout(f"no word from the model for {deadline.silence:g} s")
            if now - start > deadline.whole:
                if not answer.size:
                    raise httpx.ReadTimeout(f"no answer from the model in {deadline.whole:g} s")
                answer.cut_off()
                return
        if not response.is_success:
            text = self._model.without_secrets(whole.decode(errors="replace"))
            raise classify(self._model.id, response.status_code, text, response.headers)
        if not streamed:
            api.read(answer, bytes(whole), streamed=False)

    def _lines(self, response: httpx.Response) -> Iterator[bytes]:
        """Whole lines, as they arrive, so that none hides a part of the key."""
        secrets, rest, size = self._model.secrets, b"", 0
        for chunk in response.iter_bytes():
            size += len(chunk)
            if size > MAX_REPLY:
                raise httpx.ReadError(f"the reply is larger than {MAX_REPLY >> 20} MB")
            lines, end, rest = (rest + chunk).rpartition(b"\n")
            yield _hide(secrets, lines + end)
        yield _hide(secrets, rest)


def _hide(secrets: list[str], data: bytes) -> bytes:
    for secret in secrets:
        data = data.replace(secret.encode(), REDACTED.encode())
    return data


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
