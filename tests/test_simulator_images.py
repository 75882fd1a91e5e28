"""`--archeval-sim=NAME=docker://IMAGE`, with a simulator that needs a library which only its image has."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from pytest_archeval.schema.challenge import Adapters, Challenge
from pytest_archeval.schema.errors import BadInput, Unavailable
from pytest_archeval.verifier.pool import VerifierPool
from tests.system import require

pytest_plugins = ["tests.engine"]
pytestmark = pytest.mark.xdist_group("docker")

MANIFEST = {
    "title": "Lanes",
    "stages": ["simulate"],
    "installation": {"include": ["src/**/*", "drivers/*"], "requires": ["build/lanes", "src/*.c"], "url": "its manual"},
    "source": {"path": "/installation", "include": ["**/*"], "hide": ["drivers"], "browse": ["src/*"]},
}
EVALUATE = """
import json
from pytest_archeval.guest.kit import run

def simulate(job, workload):
    work, width = json.loads(workload.read_text())["work"], job.design["width"]
    return {"cycles": int(run(["bash", "/installation/drivers/run", str(work), str(width)])), "area": 10 * width}
"""
LIBRARY = "int cycles(int work, int width) { return work / width + 400; }"
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
int cycles(int, int);
int main(int count, char **words) { printf("%d", cycles(atoi(words[1]), atoi(words[2]))); }
"""
DRIVER = 'exec /installation/build/lanes "$@"  # off-limits\n'
HOME = "usr/local/src/lanes"
GLIBC = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Of an image with this machine's C library, the simulator's own library, and a checkout with its build."""
    require("gcc", packages="gcc")
    build = tmp_path_factory.mktemp("lanes")
    for source, options in ((LIBRARY, "-shared -fPIC -o liblanes.so"), (PROGRAM, "-o lanes -L. -llanes")):
        subprocess.run(["gcc", "-xc", "-", *options.split()], input=source, text=True, cwd=build, check=True)
    linked = subprocess.run(["ldd", build / "lanes"], capture_output=True, text=True, check=True).stdout
    libc, loader = (Path(re.search(rf"/\S*{name}\S*", linked)[0]) for name in ("libc.so", "ld-linux"))
    system = {str(path)[1:]: path for path in (loader, *(libc.with_name(name) for name in GLIBC))}
    return system | {
        "usr/lib/liblanes.so": build / "liblanes.so",
        "usr/local/bin/run-lanes": DRIVER,
        "root/notes": "off-limits",
        "var/cache/lanes": build / "lanes",
        f"{HOME}/build/lanes": ("/var/cache/lanes",),
        f"{HOME}/src/main.c": PROGRAM,
        f"{HOME}/src/parts": ("../vendor",),
        f"{HOME}/vendor/library.c": LIBRARY,
        f"{HOME}/drivers/run": DRIVER,
        f"{HOME}/results/best.txt": "off-limits",
    }


def write_adapter(project, **changes):
    directory = project.path / "adapters/lanes"
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "adapter.yaml").write_text(yaml.safe_dump(MANIFEST | changes))
    (directory / "evaluate.py").write_text(EVALUATE)


@pytest.fixture
def challenge(project):
    write_adapter(project)
    return project.challenge(adapter="lanes")


def fingerprint(challenge, location, sandbox="auto", image=None):
    with VerifierPool(sandbox, {"lanes": location}, image) as verifiers:
        return verifiers.verifier(Challenge.load(challenge, Adapters([challenge.parents[1] / "adapters"]))).parts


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
        return fingerprint(challenge, "docker://lanes")

    original = rebuilt({})
    assert rebuilt({"root/notes": "what no sandbox holds"}) == original
    assert len({original, rebuilt({f"{HOME}/drivers/run": "exit"}), rebuilt({"usr/lib/liblanes.so": "newer"})}) == 3


def test_an_image_with_two_installations_needs_the_directory(engine, files, challenge):
    engine.add_image("twice", files | {"opt/old/build/lanes": "", "opt/old/src/main.c": ""})
    with pytest.raises(BadInput, match=f"docker://twice#/opt/old or docker://twice#/{HOME}"):
        fingerprint(challenge, "docker://twice")
    assert fingerprint(challenge, "docker://twice#/opt/old") != fingerprint(challenge, f"docker://twice#/{HOME}")
    with pytest.raises(BadInput, match="/root in the image twice lacks build/lanes"):
        fingerprint(challenge, "docker://twice#/root")


def test_an_image_that_cannot_serve_is_named_with_the_remedy(engine, challenge):
    engine.add_image("bare", {"file": ""})
    with pytest.raises(Unavailable, match=r"no image absent.*docker pull"):
        fingerprint(challenge, "docker://absent")
    with pytest.raises(BadInput, match="holds no built Lanes: it lacks build/lanes"):
        fingerprint(challenge, "docker://bare")
    with pytest.raises(BadInput, match="needs the Docker sandbox"):
        fingerprint(challenge, "docker://bare", "bwrap")


def test_programs_of_the_system_must_come_from_an_image(engine, project, challenge):
    write_adapter(project, installation={"programs": ["env"]}, source={})
    engine.add_image("bare", {"file": ""})
    engine.add_image("tools", {"usr/bin/env": ("../../bin/real",), "bin/real": "program"})
    with pytest.raises(Unavailable, match="pass --archeval-sim=lanes=docker://IMAGE"):
        fingerprint(challenge, "", "docker")
    with pytest.raises(Unavailable, match="needs env in /usr/bin of the image bare"):
        fingerprint(challenge, "docker://bare")
    assert fingerprint(challenge, "docker://tools") == fingerprint(challenge, "", image="tools")


def test_bubblewrap_refuses_an_installation_that_would_show_through_the_system(project, challenge):
    write_adapter(project, installation={"include": ["env"], "requires": ["env"]})
    with pytest.raises(BadInput, match="all of which L2 can read"):
        fingerprint(challenge, "/usr/bin", "bwrap")
