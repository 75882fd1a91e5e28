"""What users install carries the suite, and runs it from an empty directory."""

import json
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from pytest_archeval.sandbox.trees import list_files, tree_digest
from tests.system import copy_sources

ROOT = Path(__file__).parents[1]
SHIPPED = ["pyproject.toml", "README.md", "LICENSE", "pytest_archeval", "challenges", "adapters", "baselines"]


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *map(str, arguments)], check=True)


def wheel(directory):
    uv("build", "--wheel", "--out-dir", directory, ROOT)
    (built,) = directory.glob("*.whl")
    assert built.stat().st_size < 25_000_000
    return built


def git_url(directory):
    directory.mkdir()
    for name in [".gitignore", *SHIPPED]:
        (copy_sources if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, directory / name)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=directory, check=True)
    return f"git+{directory.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installation_runs_the_suite_from_an_empty_directory(tmp_path, source):
    venv, empty = tmp_path / "venv", tmp_path / "empty"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--no-deps", source(tmp_path / "source"))
    # The dependencies are borrowed. A path in a .pth file does not bring this checkout's own .pth file along.
    (next(venv.glob("lib/*/site-packages")) / "dependencies.pth").write_text(site.getsitepackages()[0])
    empty.mkdir()
    command = [venv / "bin/python", "-m", "pytest", "--agent=reference", "--setting=L2", "-k", "systolic_array", "-v"]
    done = subprocess.run(command, cwd=empty, capture_output=True, text=True)
    assert "challenges/systolic_array/challenge.yaml::systolic_array[reference-L2]" in done.stdout
    assert "1 passed" in done.stdout
    assert list(empty.glob("reports/*/summary.json"))
    (suite,) = venv.glob("lib/*/site-packages/pytest_archeval/suite")
    for part in ("challenges", "adapters", "baselines"):
        assert tree_digest(list_files(suite / part)) == tree_digest(list_files(ROOT / part))
    if source is wheel:
        generates_an_instance_and_evidence(venv / "bin/archeval", empty)


def generates_an_instance_and_evidence(program, directory):
    def archeval(*arguments):
        subprocess.run([program, *arguments], cwd=directory, check=True)

    archeval("generate", "core_sizing", "--seed=1", "--quick", "--out=private")
    assert "instance_of: core_sizing" in (directory / "private/core_sizing_s1/challenge.yaml").read_text()

    archeval("new", "mine", "--adapter=prefix_cache")
    request = {"input_length": 1024, "output_length": 10, "hash_ids": [0, 1]}
    trace = "".join(json.dumps(request | {"timestamp": 1000 * second}) + "\n" for second in range(1000))
    (directory / "challenges/mine/workloads/ours.jsonl").write_text(trace)
    archeval("evidence", "challenges/mine")
    assert "| ours | 17 | 2,000 | 2 |" in (directory / "challenges/mine/evidence/workloads.md").read_text()
