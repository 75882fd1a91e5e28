import json
import os
import shutil
import tempfile
from pathlib import Path

import matplotlib.backends.backend_svg
import matplotlib.figure
import matplotlib.style  # noqa: F401
import pytest
import scipy.stats  # noqa: F401
from hypothesis import settings

# pytester forgets the modules that a run inside this process imports, and these, like Matplotlib and SciPy,
# do not survive a second import.
import pytest_archeval.agents.search
import pytest_archeval.plugin.activation  # noqa: F401
from pytest_archeval.cli import main
from pytest_archeval.sandbox.cache import cache_root
from pytest_archeval.schema.challenge import SUITE, Adapters, Challenge
from pytest_archeval.schema.errors import Unavailable
from pytest_archeval.trial.workspace import Workspace
from pytest_archeval.verifier.design import Design
from pytest_archeval.verifier.pool import VerifierPool
from tests.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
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


@pytest.fixture
def project(pytester):
    return Project(pytester)


@pytest.fixture
def archeval(project, capsys):
    def run(*arguments):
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
