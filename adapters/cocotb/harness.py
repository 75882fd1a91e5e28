"""Run a workload's cocotb tests, which pytest starts."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from pytest_archeval.guest.kit import BadChallenge, GateFail

SEEDS = {"COCOTB_RANDOM_SEED": "1", "PYTHONHASHSEED": "0"}
SEEDED_PYTEST = "import pytest, random; random.seed(1); raise SystemExit(pytest.main())"
BAD_USAGE, NO_TESTS = 4, 5
"""Exit statuses of pytest that no design can cause."""
_MOUNT = re.compile(r"(?<![\w./})])/(?=(?:code|src|rundir)\b)")


def missing_modules(workload: Path) -> Iterator[str]:
    """What the tests import at their top, and this sandbox lacks."""
    scripts = sorted(workload.glob("src/**/*.py"))
    own = {part for script in scripts for part in script.relative_to(workload).with_suffix("").parts}
    for script in scripts:
        try:
            statements = ast.parse(script.read_bytes()).body
        except SyntaxError as error:
            raise BadChallenge(f"{script.name} is not valid Python: {error}") from None
        names = [alias.name for one in statements if isinstance(one, ast.Import) for alias in one.names]
        names += [one.module for one in statements if isinstance(one, ast.ImportFrom) and one.module and not one.level]
        yield from (name for name in names if name.partition(".")[0] not in own and not _exists(name))


def _exists(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def run_tests(workload: Path, root: Path) -> None:
    """The tests expect to be in /src, and the design in /code. Here both are below `root`.

    Raises GateFail. Its evidence names the tests that failed and nothing more, since a traceback would quote them.
    """

    def moved(text: str) -> str:
        return _MOUNT.sub(f"{root}/", text)

    shutil.copytree(workload / "src", root / "src", copy_function=shutil.copyfile)
    for script in root.glob("src/**/*.py"):
        script.write_text(moved(script.read_text()))
    for run in json.loads(moved((workload / "runs.json").read_text())):
        directory = root / run.get("directory", "code/rundir")
        directory.mkdir(parents=True, exist_ok=True)
        environment = os.environ | run.get("environment", {}) | SEEDS
        environment["PYTHONPATH"] = f"{root}/src:{os.environ['PYTHONPATH']}"
        argv = [sys.executable, "-c", SEEDED_PYTEST, "--exitfirst", *run["arguments"]]
        quiet = subprocess.DEVNULL
        status = subprocess.run(argv, cwd=directory, env=environment, stdout=quiet, stderr=quiet).returncode
        if status in (BAD_USAGE, NO_TESTS):
            raise BadChallenge(f"pytest cannot run the tests of {workload.name}: it exits with status {status}")
        # The results count as well, because a script may go on after its simulation has failed.
        results = _take_results(root)
        if failed := sorted({name for name, passed in results if not passed}):
            raise GateFail("function", f"these tests failed: {', '.join(failed)}")
        if status or not results:
            raise GateFail("function", "the tests did not run to their end: check the names of modules and ports")


def _take_results(root: Path) -> list[tuple[str, bool]]:
    """Each test that cocotb has run since the last call, and whether it passed."""
    results = []
    for report in [*root.rglob("*.result.xml"), *root.rglob("results.xml")]:
        tests = [test for test in ElementTree.parse(report).iter("testcase") if test.find("skipped") is None]
        results += [(test.get("name", ""), test.find("failure") is None) for test in tests]
        report.unlink()
    return results
