import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from _pytest.pytester import SysModulesSnapshot
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from pytest_archeval.cli import main
from pytest_archeval.sandbox.cache import cache_root
from pytest_archeval.sandbox.environments import base_tree
from pytest_archeval.schema.challenge import SUITE, Adapters, Challenge
from pytest_archeval.schema.errors import Unavailable
from pytest_archeval.trial.workspace import Workspace
from pytest_archeval.verifier.design import Design
from pytest_archeval.verifier.pool import VerifierPool
from tests import clock
from tests.project import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        os.environ["ARCHEVAL_CACHE"] = str(cache_without_measurements(config))


def cache_without_measurements(config):
    """It has the user's installed packages, but none of the verdicts of an earlier run."""
    lasting, own = cache_root(), Path(tempfile.mkdtemp(prefix="archeval-tests-"))
    own.chmod(0o755)
    for name in ("trees", "locks", "conda", "uv", "npm"):
        (lasting / name).mkdir(parents=True, exist_ok=True)
        (own / name).symlink_to((lasting / name).resolve())
    config.add_cleanup(lambda: shutil.rmtree(own))
    return own


@pytest.fixture(scope="session", autouse=True)
def same_examples_in_any_order():
    """Hypothesis also draws the constants of whichever of our modules earlier tests have imported, even when seeded."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "_get_local_constants", providers.Constants)
        yield


@pytest.fixture(scope="session", autouse=True)
def lasting_imports(tmp_path_factory):
    """pytester forgets all that a run inside this process imports. Keep all but the temporary projects' modules.

    Some libraries take seconds to import, and some do not survive a second import.
    """
    temporary, restore = str(tmp_path_factory.getbasetemp()), SysModulesSnapshot.restore

    def restore_and_keep(snapshot):
        files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
        kept = {name: sys.modules[name] for name, file in files.items() if not str(file).startswith(temporary)}
        restore(snapshot)
        sys.modules.update(kept)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SysModulesSnapshot, "restore", restore_and_keep)
        yield


@pytest.fixture
def own_measurements(pytestconfig, monkeypatch):
    """A cache whose measurements no other test reads or writes."""
    monkeypatch.setenv("ARCHEVAL_CACHE", str(cache_without_measurements(pytestconfig)))


@pytest.fixture
def stopped_clock(monkeypatch):
    """A trial's time passes only with `tests.clock.advance`."""
    monkeypatch.setattr("pytest_archeval.trial.state.time", clock)


@pytest.fixture
def project(pytester):
    return Project(pytester)


@pytest.fixture
def archeval(project, capsys):
    """archeval(*arguments) gives the command's exit status, and what it printed."""
    base_tree()  # In an empty cache, the first command would also print that it installs this.

    def run(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def verifiers():
    with VerifierPool() as shared:
        yield shared


@pytest.fixture
def verifier_of(verifiers):
    """The verifier of a shipped challenge, by name, or of a directory. Skips if its simulator is not installed."""

    def find(challenge):
        try:
            return verifiers.verifier(Challenge.load(SUITE / "challenges" / challenge, Adapters()))
        except Unavailable as missing:
            pytest.skip(str(missing))

    return find


@pytest.fixture
def measure(verifier_of):
    """measure(challenge, {"design.json": text, bytes or a JSON value}) evaluates the starter with those files."""

    def evaluate(challenge, files=None, cached=False):
        verifier = verifier_of(challenge)
        design = Design.read(verifier.challenge.directory / "starter", verifier.card).files
        for name, content in (files or {}).items():
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            design[name] = text.encode() if isinstance(text, str) else text
        return verifier.verify(Design(design), cached=cached)

    return evaluate


@pytest.fixture
def workspace_of(verifier_of):
    """workspace_of(challenge, Setting.L2).run(command, seconds) runs a command where an agent would."""
    opened = []

    def furnish(challenge, setting):
        opened.append(Workspace(verifier_of(challenge), setting))
        return opened[-1]

    yield furnish
    for workspace in opened:
        workspace.close()
