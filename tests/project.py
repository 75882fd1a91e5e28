"""A user's project in a temporary directory: challenges, agents and runs."""

import json
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

CARD = {
    "title": "Pick a width",
    "domain": "memory",
    "adapter": "script",
    "deliverables": ["design.json"],
    "metric": {"name": "cycles", "direction": "lower"},
    "baseline": {"description": "Four lanes"},
    "constraints": [{"metric": "area", "max": 160}],
    "limits": {"submissions": 3, "attempts": 2, "cpu_seconds": 5},
}
EVALUATE = 'exec python3 -S simulate.py "$1/design.json" "$2" "$3"\n'
SIMULATE = """\
import json, sys
design, workload = (json.load(open(name)) for name in sys.argv[1:3])
if type(design.get("width")) is not int:
    print("width must be a whole number", file=sys.stderr)
    sys.exit(2)
print("simulator log: work", workload["work"])
json.dump({"cycles": workload["work"] / design["width"], "area": 10 * design["width"]}, open(sys.argv[3], "w"))
"""
FILES = {
    "prompt.md": "Choose `width`.\n",
    "evaluate.sh": EVALUATE,
    "simulate.py": SIMULATE,
    "starter/design.json": '{"width": 2}',
    "baseline/design.json": '{"width": 4}',
    "reference/design.json": '{"width": 16}',
    "evidence/notes.md": "The work is a few thousand items.\n",
    "workloads/a.json": '{"work": 1600}',
    "workloads/b.json": '{"work": 6400}',
}
AGENT = """
import json, os, threading, time
import pytest
from pytest_archeval import *

@pytest.fixture
def agent_{name}():
    def solve(trial):
        def submit(width):
            trial.write("design.json", json.dumps({{"width": width}}))
            return trial.submit_and_wait()
{body}
    return solve
"""


def write_files(directory, files):
    """`files` maps a path to its text or bytes. A file given as None is left out."""
    for name, text in files.items():
        if text is not None:
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return directory


def write_challenge(directory, files=None, **card):
    """In this toy challenge a design scores width / 4, and is too large above 16."""
    return write_files(directory, {**FILES, "challenge.yaml": yaml.safe_dump(CARD | card), **(files or {})})


@dataclass
class Run:
    pytest: pytest.RunResult
    path: Path

    @property
    def output(self):
        return f"{self.pytest.stdout}\n{self.pytest.stderr}"

    @property
    def summary(self):
        return json.loads((self.path / "summary.json").read_text())

    @property
    def group(self):
        (group,) = self.summary["groups"]
        return group

    @property
    def results(self):
        return [json.loads(path.read_text()) for path in sorted(self.path.glob("trials/*/result.json"))]

    @property
    def result(self):
        """Of the only trial."""
        (result,) = self.results
        return result

    @property
    def trial(self):
        (directory,) = self.path.glob("trials/*")
        return directory

    def events(self, kind=None):
        """Of all trials, in the order of their ids."""
        paths = sorted(self.path.glob("trials/*/events.jsonl"))
        assert paths, "no trial has recorded events"
        events = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
        return [event for event in events if kind in (None, event["kind"])]

    def git(self, *arguments):
        """In the history of the only trial."""
        return subprocess.check_output(["git", f"--git-dir={self.trial / 'workspace.git'}", *arguments], text=True)


class Project:
    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path
        self._runs = 0

    def challenge(self, name="toy", files=None, **card):
        return write_challenge(self.path / "challenges" / name, files, **card)

    def agent(self, body, name="mine"):
        """The body sees `trial`, and `submit(width)`."""
        with (self.path / "conftest.py").open("a") as conftest:
            conftest.write(AGENT.format(name=name, body=textwrap.indent(textwrap.dedent(body), " " * 8)))

    def run(self, *arguments, directory=None, subprocess=False):
        self._runs += 1
        path = directory or self.path / f"run{self._runs}"
        runner = self.pytester.runpytest_subprocess if subprocess else self.pytester.runpytest_inprocess
        return Run(runner(f"--archeval-dir={path}", "-p", "no:hypothesispytest", *map(str, arguments)), path)

    def play(self, body, setting="L1", *arguments, error=False):
        """Run one agent on the toy challenge. The test fails if the agent never runs, or an assertion in it fails.

        An agent that asserts anything must reach its end, since TrialOver would pass over the assertions after it.
        """
        if not (self.path / "challenges").exists():
            self.challenge()
        began, ended = (self.path / f"{name}{self._runs}" for name in ("began", "ended"))
        self.agent("\n".join([_touch(began), textwrap.dedent(body), _touch(ended)]))
        run = self.run("--agent=mine", f"--setting={setting}", *arguments)
        assert began.exists(), f"the agent never ran: {run.output}"
        assert (run.result["outcome"] == "ERROR") == error, run.result["detail"]
        assert not run.result["agent_error"], run.result["agent_error"]
        if "assert " in body or "pytest.raises" in body:
            assert ended.exists(), f"the agent stopped before its last line: {run.result['ending']}"
        return run


def _touch(path):
    return f"open({str(path)!r}, 'x').close()"
