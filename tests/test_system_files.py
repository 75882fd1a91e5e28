"""What a sandbox sees of the host when it runs a simulator that the user built, and how that one is known."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_archeval.sandbox.client import Sandbox
from pytest_archeval.sandbox.system import host_files
from pytest_archeval.schema.challenge import Adapters, Challenge
from pytest_archeval.schema.errors import BadInput, Fault
from pytest_archeval.schema.setting import Setting
from pytest_archeval.verifier.configuration import check_configuration
from pytest_archeval.verifier.pool import VerifierPool
from tests.lanes import LIBRARY, build_lanes, write_adapter, write_checkout
from tests.project import write_challenge, write_files
from tests.system import require

AGENT = """
import json, pytest

@pytest.fixture
def agent_mine():
    def solve(trial):
        seen = trial.run("cd /usr; grep -rls off-limits src local share include/mine; cat share/lanes/table")
        built = trial.run("gcc simulator/src/main.c /usr/local/vendor/liblanes.so && ./a.out 8 2")
        trial.write("design.json", '{"width": 8}')
        trial.submit_and_wait()
        json.dump([seen.output, built.output], open(%r, "w"))
    return solve
"""
# The test's files appear in /usr only for this command.
IN_OWN_USR = """
set -e
mount -t tmpfs none layers && mkdir layers/upper layers/work && cp -a usr/. layers/upper
mount -t overlay none -o lowerdir=/usr,upperdir=layers/upper,workdir=layers/work /usr
cd "$0" && exec "$@"
"""


@pytest.mark.parametrize("home", ["src/app", "include/mine/app"])
def test_l2_can_compile_and_sees_no_project_plugin_or_run_in_usr(tmp_path, home):
    require("unshare", "gcc", packages="util-linux gcc")
    usr, project = tmp_path / "usr", tmp_path / "usr" / home
    private = [
        f"{home}/.env",
        f"{home}/challenges/toy/reference/notes",
        "local/lib/python3.12/site-packages/pytest_archeval/suite/answer",
        "local/bin/deploy",
        "local/vendor/notes",
        "share/notes",
        "share/lanes/earlier/trials/toy/result.json",
        "share/lanes/earlier/summary.json",
        "share/lanes/suite/toy/challenge.yaml",
    ]
    write_files(usr, dict.fromkeys(private, "off-limits") | {"share/lanes/table": "named by the adapter"})
    checkout = write_checkout(usr / "local/include/lanes")
    shutil.move(build_lanes(usr / "local/vendor", "-Wl,-rpath,/usr/local/vendor") / "lanes", checkout / "build/lanes")
    wanted = {"include": ["src/*", "drivers/*"], "requires": ["build/lanes"], "system": ["/usr/share/lanes"]}
    write_adapter(project, installation=wanted)
    write_challenge(project / "challenges/toy", adapter="lanes")
    (project / "conftest.py").write_text(AGENT % str(tmp_path / "seen"))
    (tmp_path / "layers").mkdir()

    options = ["--agent=mine", "--setting=L2", "--archeval-sandbox=bwrap", f"--archeval-dir={tmp_path}/run"]
    run = [sys.executable, "-m", "pytest", *options, "--archeval-sim=lanes=/usr/local/include/lanes"]
    own_usr = ["unshare", "--mount", "sh", "-c", IN_OWN_USR, f"/usr/{home}"]
    done = subprocess.run([*own_usr, *run], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads((tmp_path / "seen").read_text()) == ["named by the adapter", "404"]
    (result,) = tmp_path.glob("run/trials/*/result.json")
    assert json.loads(result.read_text())["score"] == pytest.approx((800 / 600 * 2000 / 1200) ** 0.5)


@pytest.fixture
def verifier_for(tmp_path):
    """verifier_for(checkout) gives a pool and the verifier of a toy challenge on that build."""
    write_adapter(tmp_path)
    challenge = write_challenge(tmp_path / "challenges/toy", adapter="lanes")
    pools = []

    def make(checkout):
        pools.append(VerifierPool("bwrap", {"lanes": str(checkout)}))
        return pools[-1], pools[-1].verifier(Challenge.load(challenge, Adapters([tmp_path / "adapters"])))

    yield make
    for pool in pools:
        pool.close()


def test_a_protected_directory_is_empty_and_the_checker_refuses_a_workspace_that_shows_it(verifier_for, tmp_path):
    pool, verifier = verifier_for(write_checkout(tmp_path / "lanes"))
    before = verifier.visibility.workspace(Setting.L2.rules)
    pool.sandboxes.protect(Path("/usr/include/linux"))
    with Sandbox(pool.backend, verifier.visibility.workspace(Setting.L2.rules)) as workspace:
        check_configuration(verifier, Setting.L2, workspace)
        assert workspace.run(["/usr/bin/ls", "-A", "/usr/include/linux"], seconds=60).output == ""
    with Sandbox(pool.backend, before) as workspace, pytest.raises(Fault, match="shows /usr/include/linux/"):
        check_configuration(verifier, Setting.L2, workspace)


def test_the_checker_refuses_a_challenge_that_nobody_named(verifier_for, tmp_path):
    pool, verifier = verifier_for(write_checkout(tmp_path / "lanes"))
    spec = verifier.visibility.workspace(Setting.L2.rules)
    spec = replace(spec, mounts={**spec.mounts, "/usr/src/other": verifier.tree})
    with Sandbox(pool.backend, spec) as workspace, pytest.raises(Fault, match=r"shows /usr/src/other/challenge\.yaml"):
        check_configuration(verifier, Setting.L2, workspace)


def test_a_project_whose_root_is_the_systems_does_not_hide_the_system():
    assert host_files([], ["/", "/usr", "/usr/local"]) == host_files([], [])


def test_an_adapter_cannot_name_all_of_a_system_directory(tmp_path):
    write_adapter(tmp_path, installation={"system": ["/usr/local"]})
    with pytest.raises(BadInput, match="must lie in a directory of /usr"):
        Adapters([tmp_path / "adapters"]).load("lanes")


def test_a_built_simulator_is_known_by_its_source_and_by_what_it_measures(verifier_for, tmp_path):
    _, plain = verifier_for(write_checkout(tmp_path / "plain"))

    def differences(checkout):
        _, other = verifier_for(checkout)
        assert other.simulator.identity != plain.simulator.identity
        return {name for name, part in other.parts.items() if part != plain.parts[name]}

    assert differences(write_checkout(tmp_path / "optimised", "-O2")) == set()
    assert differences(write_checkout(tmp_path / "wrong", library=LIBRARY.replace("400", "401"))) == {"measurements"}
    edited = write_checkout(tmp_path / "edited")
    (edited / "src/more.c").write_text("int unused;")
    assert differences(edited) == {"simulator"}
