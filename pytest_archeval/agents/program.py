"""Agents that are programs, and run inside their workspace."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from ..gateway.model import Model
from ..sandbox.backend import ENVIRONMENT
from ..sandbox.cache import digest
from ..sandbox.client import Done
from ..sandbox.environments import PYTHON, packages_tree
from ..sandbox.trees import Listing, cached_copy, list_files
from ..schema.challenge import CARD
from ..schema.documents import problems
from ..schema.errors import BadInput, Fault
from ..schema.manifest import Packages
from ..store.redaction import Redactor
from ..trial.trial import Trial
from ..trial.workspace import Requirements
from . import npm
from .transcript import CommandLog, Transcript

if TYPE_CHECKING:
    from ..gateway.proxy import Proxy

FILES, PACKAGES = "/opt/agent", "/opt/agent-packages"
HOME, PROMPT = "/tmp/home", "/tmp/prompt.md"
PORT = 8642
PROXY = f"http://127.0.0.1:{PORT}"
PLACEHOLDER = "the-proxy-adds-the-key"
EXIT_SECONDS = 10
"""How long a program may go on once its trial is over."""
MAX_QUOTED_OUTPUT = 600


class ProgramFailed(Exception):
    """A program exited with a status other than 0 of its own accord. That is the agent's error."""


@dataclass(frozen=True)
class Program:
    """An agent that is a shell command in the workspace. It gets the prompt on standard input."""

    command: str
    model: str | None = None
    """PROVIDER/MODEL, which it can call through the model proxy. Without one it has no way out.

    The options `header.` and `body.` may follow it.
    """
    files: str | Path | None = None
    """A directory of yours. A copy without its dotfiles is at /opt/agent, read-only."""
    pypi: Sequence[str] = ()
    """`name==version`, with every dependency listed."""
    conda: Sequence[str] = ()
    npm: Sequence[str] = ()
    """`name@version`."""
    env: Mapping[str, str] = field(default_factory=dict)
    home: Mapping[str, str] = field(default_factory=dict)
    """The text of files for its home directory, which is otherwise empty."""
    memory_mb: int = 0
    version: str = "unknown"
    command_log: CommandLog | None = None
    built_in: bool = False
    """If so, it is our fault when it cannot start, or the proxy refuses it."""
    effort: str | None = None
    """For the record: the effort that its command or its files set."""

    @property
    def options(self) -> dict[str, str]:
        """For the run's record: all that shapes it beside its version, its model and its files."""
        described = {"command": self.command, "effort": self.effort, "memory_mb": self.memory_mb}
        described |= {name: " ".join(getattr(self, name)) for name in ("pypi", "conda", "npm")}
        # A variable or a file may hold a secret that we do not know of.
        described |= {f"env.{name}": digest(value)[:12] for name, value in self.env.items()}
        described |= {f"home.{name}": digest(text)[:12] for name, text in self.home.items()}
        return {name: str(value) for name, value in described.items() if value}

    def check(self) -> None:
        """Raises BadInput with the remedy unless it can run. It installs nothing."""
        if not self.command.strip():
            raise BadInput("give a shell command after the colon")
        if self.model:
            Model.parse_for_proxy(self.model).check()
        for name, text in {**self.env, **self.home, "the command": self.command}.items():
            _refuse_keys(name, text)
        self._packages()
        self._listing()

    @property
    def requirements(self) -> Requirements:
        self.check()
        mounts = npm.npm_mounts(self.npm) if self.npm else {}
        packages = self._packages()
        if packages.names:
            mounts[PACKAGES] = packages_tree("the agent's packages", packages, PACKAGES)
        if self.files:
            mounts[FILES] = cached_copy("agent", self._listing(), _refuse_keys_in)
        return Requirements(mounts, self.memory_mb)

    def __call__(self, trial: Trial) -> None:
        trial.write(PROMPT, trial.prompt)
        for name, text in {".keep": "", **self.home}.items():
            trial.write(f"{HOME}/{name}", text)
        transcript = Transcript(trial, self.command_log)
        with self._proxy(trial, transcript) as proxy:
            over_at = math.inf

            def finished() -> bool:
                nonlocal over_at
                if trial.over:
                    over_at = min(over_at, time.monotonic())
                return bool(proxy and proxy.closed) or time.monotonic() > over_at + EXIT_SECONDS

            listener = transcript.take_output if self.command_log else None
            done = trial.run(self._script, math.inf, env=self._variables(trial), until=finished, on_output=listener)
        self._judge_exit(trial, done, proxy)

    def _judge_exit(self, trial: Trial, done: Done, proxy: "Proxy | None") -> None:
        """Raises Fault if the program ended through no doing of its own, and ProgramFailed if it crashed."""
        output = Redactor().text(done.output).strip()[-MAX_QUOTED_OUTPUT:]
        exit_report = f"the program exited with status {done.exit_code}: {output}"
        if proxy and proxy.failure and not trial.ended_in_time:
            raise proxy.failure
        if proxy and proxy.declined:
            # A vendor's program may go on to ask for another model, which the proxy refuses.
            trial.end("the model cannot go on: the model refused to answer")
            return
        if proxy and self.built_in and not trial.over:
            failed_over_a_call = done.exit_code and (proxy.refusal or proxy.abandoned)
            if failed_over_a_call or not proxy.answered:
                raise Fault(f"{proxy.refusal or 'no answer came from the model'}, and {exit_report}")
        stopped_by_us = trial.over and (trial.told_over or done.exceeded == "wall")
        if done.exit_code and not stopped_by_us:
            raise ProgramFailed(exit_report)

    @contextmanager
    def _proxy(self, trial: Trial, transcript: Transcript) -> Iterator["Proxy | None"]:
        if not self.model:
            yield None
            return
        with trial.account.preparing():
            from ..gateway.proxy import Proxy  # It needs the `models` extra.

            proxy = Proxy(Model.parse_for_proxy(self.model), trial.account, transcript)
        try:
            trial.serve(PORT, proxy.handle)
            yield proxy
        finally:
            proxy.close()
            transcript.finish()

    @property
    def _script(self) -> str:
        """Its Python packages come last, so that the simulator keeps the versions that it was pinned with."""
        sites = f"PYTHONPATH+=:{PACKAGES}/site:{PACKAGES}/lib/python{PYTHON}/site-packages; "
        return f"{sites if self.pypi or self.conda else ''}exec <{PROMPT}; {self.command}"

    def _variables(self, trial: Trial) -> dict[str, str]:
        variables = {"HOME": HOME, "ARCHEVAL_SETTING": trial.setting.value, "ARCHEVAL_SEED": str(trial.seed)}
        path = [f"{PACKAGES}/bin", f"{PACKAGES}/site/bin"] if self.pypi or self.conda else []
        variables["PATH"] = ":".join([*path, *(npm.PATH if self.npm else []), ENVIRONMENT["PATH"]])
        if self.model:
            model = Model.parse_for_proxy(self.model)
            provider = model.provider
            assert provider
            variables["ARCHEVAL_MODEL"] = model.name
            variables[provider.key_variables[0]] = PLACEHOLDER
            variables[provider.url_variables[0]] = provider.base_url(PROXY)
        return variables | dict(self.env)

    def _packages(self) -> Packages:
        try:
            return Packages(conda=list(self.conda), pypi=list(self.pypi))
        except ValidationError as error:
            raise BadInput(f"pin each of the agent's packages as name==version: {problems(error)[0]}") from None

    def _listing(self) -> Listing:
        if not self.files:
            return {}
        if not Path(self.files).is_dir():
            raise BadInput(f"the agent's files must be a directory, and {self.files} is none")
        listing = list_files(Path(self.files))
        for name, path in listing.items():
            if path.name in (CARD, "run.json"):
                raise BadInput(
                    f"{self.files} holds {name}, which an agent must not see: give it a directory of its own"
                )
        return listing


def _refuse_keys(name: str, text: str) -> None:
    if Redactor().finds(text):
        raise BadInput(f"{name} holds one of your keys, and none may enter a sandbox: the model proxy adds it")


def _refuse_keys_in(tree: Path) -> None:
    for name, path in list_files(tree).items():
        _refuse_keys(f"the agent's file {name}", path.read_bytes().decode(errors="replace"))
