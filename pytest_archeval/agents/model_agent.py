"""What the built-in loops have in common: a model with its options, and what the run records about them."""

import inspect
from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path

from ..gateway.client import api_of
from ..gateway.model import Model
from ..sandbox.cache import digest
from ..trial import account
from ..trial.trial import Trial


class ModelAgent(ABC):
    default_system: str
    library_version = ""

    def __init__(self, text: str) -> None:
        """`text` is PROVIDER/MODEL with its options. Raises BadInput."""
        self._model = Model.parse(text)
        self._system = self._model.options.system or self.default_system
        self.model = self._model.id

    @abstractmethod
    def __call__(self, trial: Trial) -> None: ...

    def check(self) -> None:
        self._model.check()

    @property
    def version(self) -> str:
        """It changes with the loop, its prompts and its words about the budget."""
        own = _source_digest(inspect.getfile(type(self)), inspect.getfile(account))
        return f"{self.library_version}+{own}".removeprefix("+")

    @property
    def options(self) -> dict[str, str]:
        api = api_of(self._model)
        return self._model.describe() | {"api": api.name if api else "litellm"}


@cache
def _source_digest(*paths: str) -> str:
    return digest(*(Path(path).read_text(encoding="utf-8") for path in paths))[:8]
