"""A model and its options, as a user spells them: `openai/gpt-5.5,effort=high,temperature=0.2`."""

import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ..schema.documents import suggest
from ..schema.errors import BadInput
from ..store.redaction import REDACTED, SHORTEST_SECRET, Redactor
from .litellm_library import load_litellm, model_facts
from .providers import OPENAI, PROVIDERS, Provider, require_extra
from .retries import retries

DEFAULT_EFFORT = "high"
"""The one level that nearly every reasoning model has, so that models are compared alike."""
OPTIONS = ("effort", "temperature", "top_p", "max_tokens", "api", "system", "header", "body")
_BEFORE_AN_OPTION = re.compile(r",\s*(?=[\w.-]+=)")
_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
_SECRET_HEADER = re.compile(r"auth|key|token|secret|password|cookie", re.IGNORECASE)
_OWN_FIELDS = ("model", "messages", "input", "contents", "tools")


class ModelOptions(BaseModel, frozen=True, allow_inf_nan=False):
    effort: Literal["default", "none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    max_tokens: int | None = Field(None, gt=0)
    api: Literal["chat", "responses"] | None = None
    system: str | None = None
    """The text of the file that was named."""
    header: dict[str, str] = {}
    """As they were spelt. A value `env:NAME` stands for a variable's."""
    body: dict[str, str] = {}
    """Values by their dotted paths, as they were spelt."""


@dataclass(frozen=True)
class Model:
    id: str
    """PROVIDER/MODEL, or any other name that litellm knows."""
    options: ModelOptions

    @classmethod
    def parse(cls, text: str, allowed: Collection[str] = OPTIONS) -> "Model":
        """Raises BadInput."""
        name, *pairs = _BEFORE_AN_OPTION.split(text.strip())
        if not name or "=" in name:
            raise BadInput("name a model after the colon, as PROVIDER/MODEL")
        if "," in name:
            raise BadInput(f"write each option after the model as name=value, not as `{name.partition(',')[2]}`")
        if "/" not in name and model_facts(name).get("litellm_provider") in PROVIDERS:
            name = f"{model_facts(name)['litellm_provider']}/{name}"
        if name.startswith("openai/responses/") and "api" in allowed:
            # As litellm spells that choice.
            name = name.replace("responses/", "", 1)
            pairs.append("api=responses")
        return cls(name, _parse_options(pairs, allowed))

    @classmethod
    def parse_for_proxy(cls, text: str) -> "Model":
        """A client of the proxy writes its own requests, so it takes only what is added to them."""
        model = cls.parse(text, ("header", "body"))
        if not (model.provider and text.startswith(model.id)):
            name, _, _ = text.partition(",")
            raise BadInput(f"write the model `{name}` as PROVIDER/MODEL, with one of {', '.join(PROVIDERS)}")
        return model

    @property
    def provider(self) -> Provider | None:
        """None for a model that is called through litellm."""
        prefix, slash, _ = self.id.partition("/")
        return PROVIDERS.get(prefix) if slash else None

    @property
    def name(self) -> str:
        """What its provider calls it."""
        return self.id.partition("/")[2]

    @property
    def facts(self) -> dict[str, Any]:
        return model_facts(self.id)

    @property
    def effort(self) -> str | None:
        """The effort to ask for. None leaves it to the server."""
        if self.options.effort:
            return None if self.options.effort == "default" else self.options.effort
        # The list says that OpenAI's `chat` models reason, but they refuse a choice of effort.
        has_choice = self.facts.get("supports_reasoning") and not re.search(r"chat(-latest)?$", self.id)
        return DEFAULT_EFFORT if has_choice else None

    @property
    def headers(self) -> dict[str, str]:
        return {name.lower(): _header_value(name, value) for name, value in self.options.header.items()}

    @property
    def secrets(self) -> list[str]:
        """What must not come back in an error's message."""
        hidden = [name.lower() for name, value in self.options.header.items() if value.startswith("env:")]
        # Of a value such as `Bearer abc`, a server quotes only the last word.
        words = [self.headers[name].split()[-1] for name in hidden]
        if self.provider:
            words.append(self.provider.key)
        return [word for word in words if len(word) >= SHORTEST_SECRET]

    def without_secrets(self, text: str) -> str:
        """An error's text, before anything cuts it short."""
        for secret in self.secrets:
            text = text.replace(secret, REDACTED)
        return Redactor().text(text)

    def with_own_fields(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """A request with the `body.` options put in."""
        changed = dict(request)
        for path, text in self.options.body.items():
            changed = _with_field(changed, path.split("."), _json_or_text(text))
        return changed

    def describe(self) -> dict[str, str]:
        """All options for the run's record, with the effort that is in force. It holds no secret."""
        plain = self.options.model_dump(exclude_none=True, exclude={"header", "body"})
        described = {name: str(value) for name, value in plain.items()}
        described |= {f"header.{name}": value for name, value in self.options.header.items()}
        described |= {f"body.{path}": value for path, value in self.options.body.items()}
        return described | {"effort": self.effort or "default"}

    def check(self) -> None:
        """Raises BadInput with the remedy unless it can be called. It calls nothing."""
        require_extra()
        retries()
        _ = self.headers, self.secrets
        if self.options.api and self.provider is not OPENAI:
            raise BadInput("only the models of `openai/` have a choice of `api`")
        if not self.provider:
            _check_with_litellm(self.id)
        elif not self.name:
            raise BadInput(f"name a model after `{self.id}`")
        self.check_abilities()

    def check_abilities(self) -> None:
        """What the provider's own service is known to refuse is refused here, before any trial is set up."""
        if not self.provider or self.provider.is_redirected:
            return
        asked, facts = self.options, self.facts
        if facts and asked.effort not in (None, "default", "none") and not facts.get("supports_reasoning"):
            raise BadInput(f"{self.id} does not reason: leave `effort` out")
        always_reasons = facts.get("thinking_always_on") and asked.effort == "none"
        if always_reasons or facts.get(f"supports_{asked.effort}_reasoning_effort") is False:
            raise BadInput(f"{self.id} has no effort `{asked.effort}`: choose another")
        if asked.temperature in (None, 1) and asked.top_p is None:
            return
        if facts.get("supports_sampling_params") is False:
            raise BadInput(f"{self.id} takes neither `temperature` nor `top_p`")
        if self.effort not in (None, "none") and not self.id.startswith("gemini/"):
            raise BadInput(f"{self.id} takes neither `temperature` nor `top_p` while it reasons: add effort=none")


def _parse_options(pairs: list[str], allowed: Collection[str]) -> ModelOptions:
    values: dict[str, Any] = {"header": {}, "body": {}}
    for pair in pairs:
        name, _, value = pair.partition("=")
        kind, _, key = name.partition(".")
        if kind not in allowed:
            raise BadInput(f"there is no option `{kind}` here: {suggest(kind, allowed)}")
        is_group = kind in ("header", "body")
        if is_group != bool(key):
            raise BadInput(f"write the option `{name}` as {kind}{'.NAME' if is_group else ''}=VALUE")
        place = values[kind] if is_group else values
        if (key or kind) in place:
            raise BadInput(f"the option `{name}` is given twice")
        place[key or kind] = value.strip()
    for name, value in values["header"].items():
        _check_header(name, value)
    for path in values["body"]:
        if path.partition(".")[0] in _OWN_FIELDS:
            raise BadInput(f"`body.{path}` would replace a part of the agent's own request")
    if "system" in values:
        values["system"] = _read_system_prompt(values["system"])
    try:
        return ModelOptions(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{problem['loc'][0]}={problem['input']}: {problem['msg']}") from None


def _read_system_prompt(path: str) -> str:
    try:
        text = Path(path).expanduser().read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise BadInput(f"`system` names a text file with the system prompt, which cannot be read: {error}") from None
    if not text:
        raise BadInput(f"the system prompt in {path} is empty")
    return text


def _check_header(name: str, value: str) -> None:
    if not _HEADER_NAME.fullmatch(name):
        raise BadInput(f"`{name}` is not the name of a header")
    if _SECRET_HEADER.search(name) and not value.startswith("env:"):
        raise BadInput(f"the agent's name is stored with the run, so give a secret as header.{name}=env:VARIABLE")


def _header_value(name: str, spelt: str) -> str:
    value = os.environ.get(spelt.removeprefix("env:"), "").strip() if spelt.startswith("env:") else spelt
    if not value:
        raise BadInput(f"the header {name} has no value: set {spelt.removeprefix('env:') or 'one'}")
    if not (value.isascii() and value.isprintable()):
        raise BadInput(f"the header {name} holds a character that HTTP does not allow")
    return value


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _with_field(fields: Any, path: list[str], value: Any) -> dict[str, Any]:
    """A copy with one nested field set. The value None removes it."""
    changed = dict(fields) if isinstance(fields, dict) else {}
    name, *rest = path
    changed[name] = _with_field(changed.get(name), rest, value) if rest else value
    if changed[name] is None:
        del changed[name]
    return changed


def _check_with_litellm(model: str) -> None:
    litellm = load_litellm()
    try:
        provider = litellm.get_llm_provider(model)[1]
    except litellm.BadRequestError:
        raise BadInput(f"litellm knows no provider for `{model}`: write PROVIDER/MODEL, as in openai/gpt-5") from None
    if provider == "azure" and not os.environ.get("AZURE_API_BASE"):
        raise BadInput("AZURE_API_BASE is not set: export the address of your Azure resource")
    if provider.startswith("vertex_ai") and not (find_spec("google") and find_spec("google.auth")):
        raise BadInput("Vertex needs Google's SDK: run `pip install google-cloud-aiplatform`")
    missing = litellm.validate_environment(model)["missing_keys"]
    # Other providers have further ways to sign in, so only a plain key is insisted on.
    if missing and all(name.endswith("_API_KEY") for name in missing):
        raise BadInput(f"{missing[0]} is not set: export your key")
