"""The cache: damage is repaired and never scored, and many threads can use it and the queue for cores."""

import os
import shutil
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from pytest_archeval.sandbox.cache import cached_tree, locked_property, repair
from pytest_archeval.sandbox.trees import cached_copy
from pytest_archeval.schema.challenge import Adapters, Challenge
from pytest_archeval.schema.errors import Fault
from pytest_archeval.schema.setting import Setting
from pytest_archeval.trial.workspace import Workspace
from pytest_archeval.verifier.cores import CORES, core
from pytest_archeval.verifier.pool import VerifierPool
from tests.project import write_challenge
from tests.system import eventually

DAMAGE = {
    "lost": lambda file, tree: file.unlink(),
    "emptied": lambda file, tree: os.truncate(file, 0),
    "truncated": lambda file, tree: os.truncate(file, file.stat().st_size - 2),
    "directory lost": lambda file, tree: shutil.rmtree(file.parent),
    "tree lost": lambda file, tree: shutil.rmtree(tree),
}
PREPARING = """
import json
from pathlib import Path
from adapters.prepares.parts.rate import RATE

def prepare(out):
    (out / "workloads/scale").write_text("1000")

def simulate(job, workload):
    scale = int(Path("/prepared/prepares/workloads/scale").read_text())
    return {"cycles": RATE * scale * json.loads(workload.read_text())["work"] / job.design["width"], "area": 1}
"""


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCHEVAL_CACHE", str(tmp_path / "cache"))


def fill_tree(tree, count=1):
    (tree / "inner").mkdir()
    for number in range(count):
        (tree / f"inner/{number}").write_text("content")


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("count", [1, 300])
def test_a_damaged_tree_is_built_again(own_cache, damage, count):
    tree = cached_tree("files", lambda tree: fill_tree(tree, count))
    version = repair([tree], thorough=True)
    assert repair([tree], thorough=True) == version
    DAMAGE[damage](tree / "inner/0", tree)
    assert repair([tree], thorough=count > 1) != version
    assert [path.read_text() for path in tree.glob("inner/*")] == ["content"] * count


def test_a_tree_whose_inventory_is_damaged_is_built_again(own_cache):
    tree = cached_tree("files", fill_tree)
    os.truncate(f"{tree}.inventory", 10)
    (tree / "inner/0").write_text("changed")
    assert (cached_tree("files", fill_tree) / "inner/0").read_text() == "content"


def test_a_copy_is_never_repaired_from_files_that_have_changed(own_cache, tmp_path):
    (tmp_path / "work").write_text("1")
    tree = cached_copy("challenge", {"work": tmp_path / "work"})
    (tmp_path / "work").write_text("22")
    (tree / "work").unlink()
    with pytest.raises(Fault, match="have changed during the run"):
        repair([tree])


@pytest.fixture
def verifier(tmp_path):
    """Its challenge, adapter and prepared files are trees that nothing else uses."""
    adapter = tmp_path / "adapters/prepares"
    (adapter / "parts").mkdir(parents=True)
    (adapter / "adapter.yaml").write_text("{title: Prepares, stages: [prepare, simulate], warm: true}")
    (adapter / "evaluate.py").write_text(PREPARING)
    (adapter / "parts/rate.py").write_text(f"RATE = 1  # {uuid.uuid4()}")
    directory = write_challenge(tmp_path / "challenges/toy", {"salt": uuid.uuid4().hex}, adapter="prepares")
    with VerifierPool() as verifiers:
        yield verifiers.verifier(Challenge.load(directory, Adapters([adapter.parent])))


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_between_two_verdicts_changes_no_score(verifier, damage):
    mounts = verifier.simulator.complete
    for tree, name in [
        (verifier.tree, "workloads/a.json"),
        (mounts["/adapters/prepares"], "parts/rate.py"),
        (mounts["/prepared/prepares/workloads"].parent, "workloads/scale"),
    ]:
        assert verifier.verify(verifier.reference, cached=False).score == 4
        DAMAGE[damage](tree / name, tree)
        assert verifier.verify(verifier.reference, cached=False).score == 4


def test_a_workspace_is_furnished_from_a_whole_challenge(verifier):
    Workspace(verifier, Setting.L2).close()
    os.truncate(verifier.tree / "starter/design.json", 0)
    with Workspace(verifier, Setting.L2) as workspace:
        assert workspace.run("cat design.json", 60).output == '{"width": 2}'


def test_a_cache_that_cannot_be_written_gives_one_line_with_the_remedy(archeval, project, monkeypatch):
    (project.path / "home").touch()
    monkeypatch.setenv("ARCHEVAL_CACHE", str(project.path / "home/cache"))
    status, output = archeval("doctor")
    assert status and len(output.splitlines()) == 1 and "set ARCHEVAL_CACHE" in output


def test_many_threads_build_a_tree_and_compute_a_property_once(own_cache):
    calls = []

    class Holder:
        @locked_property
        def value(self):
            calls.append("property")
            time.sleep(0.05)

    def build(tree):
        calls.append("tree")
        time.sleep(0.05)

    holder = Holder()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: (holder.value, cached_tree("once", build)), range(16)))
    assert calls == ["property", "tree"]


def test_threads_get_cores_in_the_order_in_which_they_asked_and_can_give_up(own_cache):
    order, waiting = [], set()

    def ask(number):
        def while_waiting():
            waiting.add(number)
            if number == 1:
                raise Fault("given up")

        with core(while_waiting):
            order.append(number)

    with ThreadPoolExecutor(4) as pool, ExitStack() as held:
        for _ in range(CORES - 1):
            held.enter_context(core(lambda: None))
        with core(lambda: None):
            asked = []
            for number in range(4):
                asked.append(pool.submit(ask, number))
                assert eventually(lambda number=number: number in waiting)
        assert [bool(each.exception()) for each in asked] == [False, True, False, False]
    assert order == [0, 2, 3]
