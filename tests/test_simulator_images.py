"""`--archeval-sim=NAME=docker://IMAGE`, with a simulator that needs a library which only its image has."""

import re
import subprocess
from pathlib import Path

import pytest

from pytest_archeval.schema.challenge import Adapters, Challenge
from pytest_archeval.schema.errors import BadInput, Unavailable
from pytest_archeval.verifier.pool import VerifierPool
from tests.lanes import DRIVER, LIBRARY, PROGRAM, build_lanes, write_adapter, write_checkout

pytest_plugins = ["tests.engine"]
pytestmark = pytest.mark.xdist_group("docker")

HOME = "usr/local/src/lanes"
GLIBC = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Of an image with this machine's C library, the simulator's own library, and a checkout with its build."""
    build = build_lanes(tmp_path_factory.mktemp("lanes"))
    linked = subprocess.run(["ldd", build / "lanes"], capture_output=True, text=True, check=True).stdout
    libc, loader = (Path(re.search(rf"/\S*{name}\S*", linked)[0]) for name in ("libc.so", "ld-linux"))
    system = {str(path)[1:]: path for path in (loader, *(libc.with_name(name) for name in GLIBC))}
    return system | {
        "usr/lib/liblanes.so": build / "liblanes.so",
        "usr/local/bin/run-lanes": DRIVER,
        "root/notes": "off-limits",
        "usr/src/app/.env": "off-limits",
        "usr/share/notes": "off-limits",
        "usr/local/lib/python3.12/site-packages/suite/answer": "off-limits",
        "usr/include/project/challenges/toy/challenge.yaml": "off-limits",
        "usr/include/project/.env": "off-limits",
        "usr/include/run/trials/toy/result.json": "off-limits",
        "var/cache/lanes": build / "lanes",
        f"{HOME}/build/lanes": ("/var/cache/lanes",),
        f"{HOME}/src/main.c": PROGRAM,
        f"{HOME}/src/parts": ("../vendor",),
        f"{HOME}/vendor/library.c": LIBRARY,
        f"{HOME}/drivers/run": DRIVER,
        f"{HOME}/results/best.txt": "off-limits",
    }


@pytest.fixture
def challenge(project):
    write_adapter(project.path)
    return project.challenge(adapter="lanes")


def parts(challenge, location, sandbox="auto", image=None):
    """Of the fingerprint, with the simulator's identity."""
    with VerifierPool(sandbox, {"lanes": location}, image) as verifiers:
        simulator = verifiers.simulator(Adapters([challenge.parents[1] / "adapters"]).load("lanes"))
        return simulator.parts | {"identity": simulator.identity}


def test_the_simulator_runs_on_its_libraries_and_shows_only_as_each_setting_allows(engine, files, project, challenge):
    engine.add_image("lanes", files)
    project.agent("""
        everywhere = "$(find / -maxdepth 1 -mindepth 1 -type d | grep -vE '/(proc|sys|dev|opt)') /opt/source"
        assert trial.run(f"grep -rls off-limits {everywhere}").output == ""
        found = trial.run(f"find {everywhere} -name '*lanes*' 2>&- | sort").output.split()
        if trial.setting == "L2":
            assert found == ["/opt/source/build/lanes", "/usr/lib/liblanes.so", "/workspace/simulator/build/lanes"]
            assert trial.run("simulator/build/lanes 800 8").output == "500"
            assert "400" in trial.read("simulator/src/parts/library.c")
        else:
            assert found == []
        if trial.setting == "L1":
            assert "printf" in trial.read_simulator_file("src/main.c")
        submit(8)
    """)
    run = project.run("--agent=mine", "--archeval-sim=lanes=docker://lanes")
    assert [result["agent_error"] for result in run.results] == [None] * 3
    assert [result["score"] for result in run.results] == [pytest.approx((800 / 600 * 2000 / 1200) ** 0.5)] * 3


def test_the_fingerprint_follows_the_content_and_not_the_tag(engine, files, challenge):
    def rebuilt(changes):
        engine.add_image("lanes", files | changes)
        return parts(challenge, "docker://lanes")

    original = rebuilt({})
    assert rebuilt({"root/notes": "what no sandbox holds"}) == original
    for changes, differing in [
        ({f"{HOME}/drivers/run": "exit"}, {"simulator", "identity"}),
        ({"usr/lib/liblanes.so": "newer"}, {"identity"}),
    ]:
        assert {name for name, value in rebuilt(changes).items() if value != original[name]} == differing


def test_a_build_has_one_fingerprint_on_the_host_and_in_an_image(engine, files, challenge, tmp_path):
    engine.add_image("lanes", files)
    checkout = write_checkout(tmp_path / "checkout", "-O2")
    (checkout / "src/parts").mkdir()
    (checkout / "src/parts/library.c").write_text(LIBRARY)

    def fingerprint(location):
        with VerifierPool(locations={"lanes": location}) as verifiers:
            return verifiers.verifier(Challenge.load(challenge, Adapters([challenge.parents[1] / "adapters"]))).parts

    assert fingerprint(str(checkout)) == fingerprint("docker://lanes")


def test_a_base_image_loses_the_projects_and_the_plugin_that_it_holds(engine, project):
    secrets = ["app/.env", "app/challenges/toy/challenge.yaml", "venv/site-packages/pytest_archeval/__init__.py"]
    engine.add_image("tools", dict.fromkeys([*secrets, "venv/site-packages/tool.py"], "text"))
    search = "assert trial.run('find /app /venv -type f 2>&-').output == '/venv/site-packages/tool.py\\n'"
    project.play(search, "L3", "--archeval-image=tools")


def test_an_image_with_two_installations_needs_the_directory(engine, files, challenge):
    engine.add_image("twice", files | {"opt/old/build/lanes": "", "opt/old/src/main.c": ""})
    with pytest.raises(BadInput, match=f"docker://twice#/opt/old or docker://twice#/{HOME}"):
        parts(challenge, "docker://twice")
    assert parts(challenge, "docker://twice#/opt/old") != parts(challenge, f"docker://twice#/{HOME}")
    with pytest.raises(BadInput, match="/root in the image twice lacks build/lanes"):
        parts(challenge, "docker://twice#/root")


def test_an_image_that_cannot_serve_is_named_with_the_remedy(engine, challenge):
    engine.add_image("bare", {"file": ""})
    with pytest.raises(Unavailable, match=r"no image absent.*docker pull"):
        parts(challenge, "docker://absent")
    with pytest.raises(BadInput, match="holds no built Lanes: it lacks build/lanes"):
        parts(challenge, "docker://bare")
    with pytest.raises(BadInput, match="needs the Docker sandbox"):
        parts(challenge, "docker://bare", "bwrap")


def test_programs_of_the_system_must_come_from_an_image(engine, project, challenge):
    write_adapter(project.path, installation={"programs": ["env"]}, source={})
    engine.add_image("bare", {"file": ""})
    engine.add_image("tools", {"usr/bin/env": ("../../bin/real",), "bin/real": "program"})
    with pytest.raises(Unavailable, match="pass --archeval-sim=lanes=docker://IMAGE"):
        parts(challenge, "", "docker")
    with pytest.raises(Unavailable, match="needs env in /usr/bin of the image bare"):
        parts(challenge, "docker://bare")
    assert parts(challenge, "docker://tools") == parts(challenge, "", image="tools")


def test_bubblewrap_refuses_an_installation_that_would_show_through_the_system(project, challenge):
    write_adapter(project.path, installation={"include": ["env"], "requires": ["env"]})
    with pytest.raises(BadInput, match="all of which L2 can read"):
        parts(challenge, "/usr/bin", "bwrap")
