"""The manual is true: its examples run, its links lead somewhere, and its generated parts are current."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_archeval.cli import main
from pytest_archeval.engine.flags import OPTIONS
from pytest_archeval.schema.card import Card
from pytest_archeval.schema.documents import parse_yaml
from pytest_archeval.schema.manifest import Manifest
from tests.model_server import bash
from tests.test_generation import GENERATOR, SMALL_BUDGET, SPACE

ROOT = Path(__file__).parents[1]
CLOSURE_FILES = {"deliverables": ["flow.json", "fir.v"]}
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def text(page):
    return (ROOT / page).read_text()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


def shell(script, directory, **variables):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"} | variables
    done = subprocess.run(["bash", "-ec", script], cwd=directory, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_pages_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text(page))
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [(to, at) for to, at in targets if not to.exists() or (at and at not in anchors(to))] == []


def test_the_guide_leads_to_a_sound_challenge(tmp_path):
    assert "as expected" in shell("".join(blocks("docs/guides/add-a-challenge.md", "sh")), tmp_path)
    assert (tmp_path / "baselines/small_cache.json").exists()


def follow(guide, project):
    return shell("".join(blocks(f"docs/guides/{guide}.md", "sh")), project.path)


def test_the_guide_s_agent_is_evaluated(project):
    project.challenge("systolic_array", suites=["core"])
    (project.path / "conftest.py").write_text(blocks("docs/guides/evaluate-my-agent.md", "python")[0])
    printed = follow("evaluate-my-agent", project)
    assert "3 passed" in printed
    assert "ls . evidence" in printed
    assert (project.path / "reports/mine/index.html").exists()


def test_the_guide_compares_three_models(project, models):
    project.challenge(suites=["core"])
    models.script = [bash("connector submit_and_wait")]
    follow("compare-models", project)
    groups = json.loads((project.path / "reports/all/summary.json").read_text())["groups"]
    assert [(group["valid"], group["rank"]) for group in groups] == [(3, 1)] * 3


def test_the_guide_gates_a_release(project):
    project.challenge(suites=["core"])
    project.agent("submit(8)")
    printed = follow("gate-a-release", project)
    assert "Gate passed" in printed
    assert re.search(r"v1.*v2", printed.rpartition(" passed")[2], re.DOTALL)


def test_the_guide_makes_a_private_suite(project):
    for name in ("systolic_array", "layer_mapping"):
        project.challenge(name, {"generate.py": GENERATOR + SMALL_BUDGET}, **SPACE)
    assert "2 passed" in follow("make-a-private-suite", project)
    assert len(list(project.path.glob("training/*/challenge.yaml"))) == 3


def test_the_manual_s_generator_gives_an_instance(project, archeval):
    project.challenge(files={"generate.py": blocks("docs/generating.md", "python")[0]}, **SPACE)
    assert archeval("generate", "toy", "--seed=1", "--quick", "--out=private")[0] == 0
    assert (project.path / "private/toy_s1/holdout/second.json").exists()


def test_the_workflow_s_steps_merge_two_shards_and_pass_the_gate(project):
    project.challenge(suites=["core"])
    project.agent("submit(8)")
    project.run("--agent=mine", "--archeval-repeats=3", directory=project.path / "reports/last-release")
    jobs = parse_yaml(blocks("docs/guides/gate-a-release.md", "yaml")[0].encode())["jobs"]
    (_, trials), (_, *gate) = ([step["run"] for step in job["steps"] if "run" in step] for job in jobs.values())
    for shard in "12":
        shell(f"{trials.replace('${{ matrix.shard }}', shard)}mkdir -p shards; mv run shards/{shard}", project.path)
    shell("".join(gate), project.path, GITHUB_STEP_SUMMARY="step.md")
    assert "Gate passed" in (project.path / "step.md").read_text()


def test_the_slurm_script_resumes_its_shard_when_it_is_queued_again(project):
    project.challenge(suites=["core"])
    project.agent("open('began', 'x').close(); submit(8)")
    for _ in range(2):
        assert "1 passed" in shell(blocks("docs/machines.md", "bash")[0], project.path, SLURM_ARRAY_TASK_ID="1")


def test_the_readme_s_agent_runs(project):
    (project.path / "conftest.py").write_text(blocks("README.md", "python")[0])
    assert project.run("--agent=mine", "--setting=L1", "-k", "systolic_array").result["outcome"] == "SIM_OK"


def test_the_example_agent_improves_on_the_starter(project):
    (project.path / "conftest.py").write_text(text("conftest.py"))
    assert main(["new", "cache"]) == 0
    result = project.run("--agent=climber", "--setting=L1").result
    assert result["agent_error"] is None
    assert result["score"] > result["submissions"][0]["score"]


def test_the_manual_s_agent_with_a_model_runs_in_the_setting_that_its_hook_names(project, models):
    agent, _, hook = blocks("docs/agents.md", "python")
    (project.path / "conftest.py").write_text(f"{agent}\n{hook}")
    project.challenge()
    models.script = ['{"width": 8}']
    result = project.run("--agent=oneshot:openai/gpt-5-mini").result
    assert (result["setting"], result["score"], result["usage"]["steps"]) == ("L3", 2.0, 1)


def test_the_manual_s_program_runs_with_its_files_and_packages(project, models):
    (project.path / "conftest.py").write_text(blocks("docs/programs.md", "python")[1])
    project.pytester.makepyfile(**{"my_agent/main": "import os, six; os.system('connector submit')"})
    project.challenge()
    assert project.run("--agent=mine", "--setting=L2").result["score"] == 0.5


def test_the_library_s_examples_run(project):
    one, many, rollouts = blocks("docs/library.md", "python")
    assert main(["new", "btb"]) == 0
    printed = [shell(f"python - <<'END'\n{code}END", project.path).splitlines() for code in (one, many, rollouts)]
    assert 0 <= float(printed[0][-1]) < 1
    assert printed[1] == [f"untouched {printed[0][-1]}", "reference 1.0"]
    assert [line.split()[0] for line in printed[2]] == ["0", "1"]
    assert len(list(project.path.glob("reports/rollouts/trials/*/result.json"))) == 16


def test_the_manual_s_policy_is_valid_and_has_the_size_that_it_states(measure):
    (policy,) = blocks("docs/policies.md", "cpp")
    assert measure("branch_predictor", {"predictor.cc": policy}).metrics["state_bytes"] == 1024


def test_the_example_card_and_manifest_are_valid():
    card, space = (parse_yaml(block.encode()) for block in blocks("docs/cards.md", "yaml"))
    manifest, installation = (parse_yaml(block.encode()) for block in blocks("docs/adapters.md", "yaml"))
    assert Card.model_validate(card | space).space
    assert Card.model_validate(card | CLOSURE_FILES | parse_yaml(blocks("docs/closure.md", "yaml")[0].encode())).tools
    assert Manifest.model_validate(manifest | installation).installation


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w+/[\w/]+\.py)`", text("docs/architecture.md"))
    assert named and [name for name in named if not (ROOT / "pytest_archeval" / name).exists()] == []


def test_every_option_is_described():
    assert [flag for flag, *_ in OPTIONS if f"`--{flag}" not in text("docs/running.md")] == []


@pytest.mark.parametrize(
    ("command", "page"),
    [(["schema"], "docs/challenge.schema.json"), (["list", "--markdown", f"{ROOT}/challenges"], "docs/challenges.md")],
)
def test_generated_pages_are_current(capsys, command, page):
    main(command)
    assert text(page).endswith(capsys.readouterr().out), "run `make docs`"
