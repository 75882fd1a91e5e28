"""Keep keys out of stored files: a provider's error message may quote one."""

import os
import re
from typing import Any, TypeVar

from pydantic import BaseModel

M = TypeVar("M", bound=BaseModel)
REDACTED = "[redacted]"
SHORTEST_SECRET = 8
SHORTEST_FRAGMENT = 12
"""Of a secret's beginning or end, as a message that was cut short holds it."""
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_KEPT_FIELDS = {
    *("challenge", "agent", "domain", "adapter", "deliverables", "runs", "builds", "version", "sandbox", "model"),
    *("instance_of", "fingerprint", "fingerprint_parts", "files", "commit", "key", "kind", "started"),
    *("metric", "metrics", "baseline_metrics", "baseline_workloads", "workloads", "gate", "ledger"),
}
"""They say which trial this is and what was measured. A dummy key that is a part of one must not change it."""


class Redactor:
    """Removes the values of this process's secret-looking variables, and replaces what UTF-8 cannot hold."""

    def __init__(self) -> None:
        values = (os.environ[name].strip() for name in os.environ if _SECRET_NAME.search(name))
        self._secrets = sorted((value for value in values if len(value) >= SHORTEST_SECRET), key=len, reverse=True)

    def finds(self, text: str) -> bool:
        return any(secret in text for secret in self._secrets)

    def text(self, text: str) -> str:
        return self._remove(text).encode(errors="replace").decode()

    def data(self, data: bytes) -> bytes:
        return self._remove(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def record(self, record: M) -> M:
        return record.model_copy(
            update={name: self._value(value) for name, value in record if name not in _KEPT_FIELDS}
        )

    def _remove(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        # A variable such as SSH_KEY may hold a path, with whose beginning many harmless paths begin.
        for secret in (each for each in self._secrets if len(each) > SHORTEST_FRAGMENT and not each.startswith("/")):
            text = _without_beginnings(text, secret, REDACTED)
            if secret[-SHORTEST_FRAGMENT:] in text:
                text = _without_beginnings(text[::-1], secret[::-1], REDACTED[::-1])[::-1]
        return text

    def _value(self, value: Any) -> Any:
        if type(value) is str:
            return self.text(value)
        if isinstance(value, BaseModel):
            return self.record(value)
        if isinstance(value, dict):
            return {self._value(key): self._value(item) for key, item in value.items()}
        return [self._value(item) for item in value] if isinstance(value, list) else value


def _without_beginnings(text: str, secret: str, mark: str) -> str:
    head, tail = secret[:SHORTEST_FRAGMENT], secret[SHORTEST_FRAGMENT:]
    first, *followers = text.split(head)
    rests = (each.removeprefix(os.path.commonprefix([each, tail])) for each in followers)  # noqa: RUF071 - no paths
    return mark.join([first, *rests])
