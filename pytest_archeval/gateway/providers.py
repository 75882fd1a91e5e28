"""The three providers that have a preset, and the variables through which users point at them."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from urllib.parse import urlsplit

from ..schema.errors import BadInput


@dataclass(frozen=True)
class Provider:
    name: str
    """litellm's prefix."""
    default_model: str
    key_variables: tuple[str, ...]
    url_variables: tuple[str, ...]
    default_url: str
    version: str = ""
    """What the provider's own clients append to the base URL."""

    def model(self, text: str | None) -> str:
        """PROVIDER/MODEL with its options, from the text after an agent's colon, which may leave the model out."""
        text = (text or "").removeprefix(f"{self.name}/")
        first, _, _ = text.partition(",")
        if "=" in first:
            text = f"{self.default_model},{text}"
        elif not first:
            text = self.default_model + text
        return f"{self.name}/{text}"

    @property
    def key(self) -> str:
        name, key = _first_set(self.key_variables)
        if not key:
            raise BadInput(f"{name} is not set: export your key (any text, if your own server needs none)")
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"{name} holds a character that no key has: export it again")
        return key

    @property
    def url(self) -> str:
        """Up to and including the API's version."""
        name, url = _first_set(self.url_variables)
        if url and not (url.startswith(("http://", "https://")) and urlsplit(url).netloc):
            raise BadInput(f"{name} must be a URL that begins with http:// or https://")
        return (url or self.default_url).rstrip("/").removesuffix(self.version) + self.version

    @property
    def prefix(self) -> str:
        """The path with which its endpoints begin."""
        return urlsplit(self.default_url).path + self.version

    @property
    def is_redirected(self) -> bool:
        """Whether calls go to a server of the user's choice, whose rules we do not know."""
        return urlsplit(self.url).hostname != urlsplit(self.default_url).hostname

    def base_url(self, origin: str) -> str:
        """What its own clients take as their base URL, for a server at `origin`."""
        return origin + urlsplit(self.default_url).path


OPENAI = Provider(
    "openai", "gpt-5.5", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "https://api.openai.com/v1"
)
ANTHROPIC = Provider(
    "anthropic",
    "claude-sonnet-5-5",
    ("ANTHROPIC_API_KEY",),
    ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"),
    "https://api.anthropic.com",
    "/v1",
)
GEMINI = Provider(
    "gemini",
    "gemini-3.1-pro-preview",
    ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"),
    "https://generativelanguage.googleapis.com",
    "/v1beta",
)
PROVIDERS = {provider.name: provider for provider in (OPENAI, ANTHROPIC, GEMINI)}


def require_extra() -> None:
    if not (find_spec("litellm") and find_spec("minisweagent")):
        raise BadInput("models need the `models` extra: run `pip install '.[models]'` in pytest-archeval's directory")


def _first_set(names: tuple[str, ...]) -> tuple[str, str]:
    values = ((name, os.environ.get(name, "").strip()) for name in names)
    return next(((name, value) for name, value in values if value), (names[0], ""))
