"""Inspect AI's own command runs its agents on our challenges. The model is scripted, so this tests plumbing."""

import json
import subprocess
import sys
from pathlib import Path

from pytest_archeval import load_run

SCRIPTED = """
from inspect_ai.agent import agent, react
from inspect_ai.model import ModelAPI, ModelOutput, ModelUsage, modelapi
from inspect_ai.tool import bash, python, text_editor

@modelapi(name="scripted")
class Scripted(ModelAPI):
    async def generate(self, input, tools, tool_choice, config):
        task = next(message.text for message in input if message.role == "user")
        assert "Choose `width`" in task
        if self.model_name == "down":
            raise OSError("the provider is down")
        writing = ("bash", {"command": "echo '{\\"width\\": 8}' >design.json"})
        if "python" in [tool.name for tool in tools]:
            writing = ("python", {"code": "open('design.json', 'w').write('{\\"width\\": 16}')"})
        if "text_editor" in [tool.name for tool in tools]:
            change = {"path": "/workspace/design.json", "old_str": "2", "new_str": "12"}
            writing = ("text_editor", {"command": "str_replace", **change})
        step = sum(message.role == "assistant" for message in input)
        call = ("bash", {"command": "connector submit_and_wait"}) if step else writing
        output = ModelOutput.for_tool_call("m", *call)
        output.usage = ModelUsage(input_tokens=100, output_tokens=10, total_tokens=110)
        return output

@agent
def pythonic():
    return react(tools=[bash(), python()])

@agent
def editing():
    return react(tools=[bash(), text_editor()])
"""


def inspect_eval(project, model, *arguments):
    project.challenge()
    (project.path / "scripted.py").write_text(SCRIPTED)
    start = "import scripted, runpy; runpy.run_path(__import__('sys').argv.pop(1), run_name='__main__')"
    command = [
        sys.executable,
        "-c",
        start,
        Path(sys.executable).with_name("inspect"),
        "eval",
        "pytest_archeval/archeval",
    ]
    options = ["--model", f"scripted/{model}", "-T", "directory=run", "--display=plain", "--log-format=json"]
    done = subprocess.run([*command, *options, *arguments], cwd=project.path, capture_output=True, text=True)
    logs = list(project.path.glob("logs/*archeval*.json"))
    assert logs, done.stdout + done.stderr
    return json.loads(logs[0].read_text()), load_run(project.path / "run")


def test_the_default_agent_is_scored_by_our_verifier_and_stored_as_any_run(project):
    log, run = inspect_eval(project, "m", "-T", "settings=L1,L2", "--epochs=2")
    assert log["results"]["scores"][0]["metrics"]["mean"]["value"] == 0.5
    assert [(each.agent, each.setting, each.score) for each in run.results] == [
        ("inspect:scripted/m", setting, 2.0) for setting in ("L1", "L1", "L2", "L2")
    ]
    assert run.results[-1].usage.tokens == 2 * 110
    assert (project.path / "run/summary.md").exists()


def test_another_of_inspects_agents_takes_its_place_and_keeps_our_limits(project):
    log, run = inspect_eval(project, "m", "--solver=pythonic", "-T", "options={max_steps: 2}")
    assert log["results"]["scores"][0]["metrics"]["mean"]["value"] == 1
    (result,) = run.results
    assert (len(result.submissions), result.ending) == (1, "the limit on steps was reached")


def test_inspects_editor_is_installed_in_the_workspace(project):
    _, run = inspect_eval(project, "m", "--solver=editing", "-T", "settings=L2")
    assert run.results[0].score == 3


def test_an_outage_is_an_error_there_and_here(project):
    log, run = inspect_eval(project, "down")
    assert (log["status"], [result.outcome for result in run.results]) == ("error", ["ERROR"])
