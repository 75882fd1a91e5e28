"""Keep keys out of stored files: a provider's error message may quote one."""

import os
import re
from typing import Any, TypeVar

from pydantic import BaseModel

M = TypeVar("M", bound=BaseModel)
_SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
SHORTEST_SECRET = 8


class Redactor:
    """Removes the values of this process's secret-looking variables, and replaces what UTF-8 cannot hold."""

    def __init__(self) -> None:
        values = (os.environ[name].strip() for name in os.environ if _SECRET_NAME.search(name))
        self._secrets = sorted((value for value in values if len(value) >= SHORTEST_SECRET), key=len, reverse=True)

    def finds(self, text: str) -> bool:
        return any(secret in text for secret in self._secrets)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        return text.encode(errors="replace").decode()

    def data(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(os.fsencode(secret), b"[redacted]")
        return data

    def record(self, record: M) -> M:
        return record.model_copy(update={name: self._value(value) for name, value in record})

    def _value(self, value: Any) -> Any:
        if type(value) is str:
            return self.text(value)
        if isinstance(value, BaseModel):
            return self.record(value)
        if isinstance(value, dict):
            return {self._value(key): self._value(item) for key, item in value.items()}
        return [self._value(item) for item in value] if isinstance(value, list) else value
