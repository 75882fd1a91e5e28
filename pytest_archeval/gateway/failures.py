"""What a provider's error means: whether to try again, to stop the run, or to blame the conversation."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from ..schema.errors import ProviderError, RunStopped

MAX_MESSAGE = 1000
_AGENTS_OWN = re.compile(
    r"context.(length|window|limit|size)|prompt is too long|maximum number of tokens|request_too_large"
    r"|content.(policy|filter)|invalid_prompt|(bio|cyber)_policy|misalignment_policy|input was flagged",
    re.IGNORECASE,
)
_ACCOUNT_CODES = {"insufficient_quota", "billing_hard_limit_reached", "billing_not_active", "billing_error"}
_ACCOUNT_CODES |= {"invalid_api_key", "account_deactivated", "authentication_error"}
_ACCOUNT_MESSAGE = re.compile(
    r"Your credit balance is too low|You have reached your specified|Your prepayment credits|(Your )?API key",
    re.IGNORECASE,
)
"""Matched only at a message's start. Further on, an error may quote the request, and no agent may stop a run."""
_STATUS_OF_CODE = {"rate_limit_exceeded": 429, "rate_limit_error": 429, "invalid_request_error": 400}
_DELAY = re.compile(r"""(?:try again in |retryDelay["']: *["'])(?:(\d+)m(?!s))?(\d+(?:\.\d+)?)(ms|s)""", re.IGNORECASE)


class Unanswerable(Exception):
    """The conversation overflows the model's context, or its content was refused. The provider is not at fault."""


class Rejected(ProviderError):
    """The provider will not serve this request."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Outage(ProviderError):
    """A failure that may pass."""

    def __init__(self, message: str, delay: float | None = None) -> None:
        super().__init__(message)
        self.delay = delay
        """The seconds that the provider asks us to wait."""


class RateLimit(Outage):
    """The provider works, and wants fewer calls."""


class AccountUnusable(ProviderError, RunStopped):
    """The key is wrong, or the account or its quota is spent."""


def classify(model: str, status: int | None, text: str, headers: Mapping[str, str] | None = None) -> Exception:
    """The exception for an error. `status` is None for one inside a reply. `text` is whole, and holds no key."""
    error = _error_object(text)
    codes = [str(error.get(name)) for name in ("code", "type")]
    source = f"{model}: status {status}" if status else model
    message = f"{source}: {text.strip():.{MAX_MESSAGE}}"
    status = status or _status_from(codes)
    words = str(error.get("message"))
    if status in (401, 402) or _ACCOUNT_CODES.intersection(codes) or _ACCOUNT_MESSAGE.match(words):
        return AccountUnusable(message)
    if status == 429 and words.startswith("Request too large"):
        # One request exceeds the account's tokens for a whole minute. Waiting would only hold the others back.
        return Rejected(message, status)
    if status == 429:
        return RateLimit(message, _delay(text, headers or {}))
    if status == 413 or _AGENTS_OWN.search(text):
        return Unanswerable(message)
    if status in (408, 409) or status >= 500:
        return Outage(message, _delay(text, headers or {}))
    return Rejected(message, status)


def _error_object(text: str) -> dict[str, Any]:
    """Providers wrap it in an object or a list, and litellm puts words of its own before it."""
    with suppress(ValueError, RecursionError):
        found, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        inner = found.get("error")
        return inner if isinstance(inner, dict) else dict(found)
    return {}


def _status_from(codes: list[str]) -> int:
    """An error of no known kind inside a reply is taken for an outage."""
    for code in codes:
        if re.fullmatch("[45][0-9][0-9]", code):
            return int(code)
        if code in _STATUS_OF_CODE:
            return _STATUS_OF_CODE[code]
    return 500


def _delay(text: str, headers: Mapping[str, str]) -> float | None:
    """Gemini names its delay only in the body, as OpenAI does inside a stream."""
    retry_after = headers.get("retry-after", "")
    for value, unit in ((headers.get("retry-after-ms", ""), 0.001), (retry_after, 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return float(value) * unit
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    found = _DELAY.search(text)
    if not found:
        return None
    minutes, amount, unit_name = found.groups()
    return 60 * int(minutes or 0) + float(amount) * (0.001 if unit_name == "ms" else 1)
