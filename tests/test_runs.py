"""Shards, merges, damaged files, and what the terminal shows of a run."""

import csv
import io
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval import Usage
from pytest_archeval.analysis.runs import AssessedRun, AssessedTrial
from pytest_archeval.engine.loading import load_run, merge
from pytest_archeval.reporters import spreadsheet
from pytest_archeval.reporters.tables import Report
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.result import AgentIdentity, Budget, Plan
from pytest_archeval.store.directories import RunDirectory
from tests.project import Run
from tests.stored import made_up, modeling, result, store


def summary(path):
    return json.loads((path / "summary.json").read_text())


def test_shards_divide_a_run_and_merge_into_it(project, archeval):
    for name in ("first", "second"):
        project.challenge(name)
    project.agent("submit(8 if trial.challenge == 'first' else 2)")
    arguments = ("--agent=mine", "--setting=L2,L3", "-k", "not (second and L3)")
    first, second = (project.run(*arguments, f"--archeval-shard={part}").path for part in ("1/2", "2/2"))
    assert [len(Run(None, path).results) for path in (first, second)] == [2, 1]
    status, output = archeval("report", first, "--gate=valid>=1")
    assert status == 1
    assert "lacks shard 2/2" in output
    assert archeval("report", second, first, second, "--out=merged", "--gate=valid>=1")[0] == 0
    whole = project.run(*arguments)
    assert summary(project.path / "merged") == whole.summary
    assert archeval("compare", "merged", whole.path)[0] == 0
    assert "already holds a run" in archeval("report", first, second, "--out=merged")[1]
    assert "pass --archeval-shard=1/2 again" in project.run(*arguments, "--archeval-resume", directory=first).output


def test_an_empty_shard_is_stored_and_workers_agree_on_a_shard(project, archeval):
    project.challenge()
    full = project.run("--agent=starter", "--setting=L2", "--archeval-shard=1/2", "-n1")
    empty = project.run("--agent=starter", "--setting=L2", "--archeval-shard=2/2")
    assert (len(full.results), empty.summary["groups"]) == (1, [])
    assert archeval("report", full.path, empty.path, "--gate=trials==1")[0] == 0


def test_a_trial_in_two_runs_counts_once_and_a_score_replaces_an_error(archeval, tmp_path):
    first = store(tmp_path / "first", [result("a", 2.0), result("b", "ERROR")])
    again = [result("a", 8.0), result("b", 2.0), result("a", 3.0, agent="other")]
    second = store(tmp_path / "second", again, budget=Budget(cost=1))
    _, output = archeval("report", first, second, "-o", tmp_path / "m")
    merged = summary(tmp_path / "m")
    assert [(g["agent"], g["trials"], g["geomean"]) for g in merged["groups"]] == [("mine", 2, 2), ("other", 1, 3)]
    assert "2 of the trials were stored more than once" in output
    assert "different limits" in output
    assert "different limits" in archeval("report", tmp_path / "m")[1]


def test_a_merge_counts_what_a_failed_attempt_spent_and_a_mere_copy_once(tmp_path):
    failed, scored = result("a", "ERROR", usage=Usage(cost=1)), result("a", 2.0, usage=Usage(cost=2))
    runs = [store(tmp_path / str(n), [each]) for n, each in enumerate([failed, scored, scored])]
    assert merge(runs).summary.groups[0].cost == 3


def test_what_an_attempt_spent_before_a_resume_counts_in_the_cost(project):
    project.challenge()
    spend = "trial.report(Message(usage=Usage(cost=0.5)))"
    project.agent(f"{spend}; raise ProviderError('503')")
    first = project.run("--agent=mine", "--setting=L2")
    assert (first.group["errors"], first.group["cost"]) == (1, 0.5)
    project.agent(f"{spend}; submit(8)")
    resumed = project.run(
        "--agent=mine", "--setting=L2", "--archeval-resume", "--archeval-accept-change=agent", directory=first.path
    )
    assert (resumed.group["errors"], resumed.group["cost"]) == (0, 1)


def test_merged_runs_are_held_against_the_best_reference(archeval, tmp_path):
    old = store(tmp_path / "old", [result("a", 2.0, agent="old", reference_score=2.0)])
    new = store(tmp_path / "new", [result("a", 4.0, agent="new", reference_score=4.0)])
    assert "knew different references" in archeval("report", old, new, "-o", tmp_path / "m")[1]
    merged = load_run(str(tmp_path / "m"))
    assert [(each.agent, each.attainment, len(each.submissions)) for each in merged.results] == [
        ("new", 1, 1),
        ("old", 0.5, 1),
    ]
    assert [group["attainment"] for group in summary(tmp_path / "m")["groups"]] == [1, 0.5]


def test_one_name_never_stands_for_two_agents_unless_that_is_accepted(archeval, tmp_path):
    results = [result(f"c{n}", 2.0, agent_identity=AgentIdentity(version=str(n))) for n in (1, 2)]
    runs = [store(tmp_path / each.challenge, [each]) for each in results]
    with pytest.raises(BadInput, match=r"version from 1 to 2.*--archeval-accept-change=agent"):
        merge(runs)
    assert "That change was accepted" in merge(runs, ["agent"]).summary.warnings[0]
    assert archeval("report", store(tmp_path / "mixed", results), "--gate=wins==2")[0] == 1
    allowed = store(tmp_path / "allowed", results, accepted_changes=["agent"])
    assert archeval("report", allowed, "--gate=wins==2")[0] == 0


def test_every_report_says_what_made_the_run(archeval, tmp_path):
    identity = AgentIdentity(version="2.4", model="some-model", options={"effort": "high"}, files={"main.sh": "ab12"})
    store(tmp_path, [result("a", 2.0, agent_identity=identity, version="9.1", sandbox="docker")], label="nightly")
    output = archeval("report", tmp_path)[1]
    for text in (output, *((tmp_path / name).read_text() for name in ("summary.json", "summary.md", "index.html"))):
        assert all(fact in text for fact in ("2.4", "some-model", "high", "main.sh", "9.1", "docker", "nightly"))


def test_trials_csv_has_a_row_for_each_trial_and_no_formula(archeval, tmp_path):
    scored = result(
        "a", 2.0, "L3", reference_score=4.0, usage=Usage(cost=0.5), modeling=modeling([(3, 1), (2, 2), (1, 3)])
    )
    failed = result("b", "BUILD_FAIL", agent="@me", detail='\t=HYPERLINK("x",\r\n=1)')
    archeval("report", store(tmp_path, [scored, failed]))
    with (tmp_path / "trials.csv").open(newline="") as file:
        first, second = csv.DictReader(file)
    expected = {"outcome": "SIM_OK", "attainment": "0.5", "tau": "-1.0", "cost": "0.5", "reward": ""}
    assert {name: first[name] for name in expected} == expected
    assert (second["agent"], second["detail"]) == ("'@me", """'=HYPERLINK("x", =1)""")


@given(st.text("=+-@\uff1d;,\"' \t\r\n1", max_size=12), st.sampled_from(",;\t"))
def test_no_text_begins_a_formula_in_trials_csv_whichever_separator_a_spreadsheet_assumes(text, separator):
    trial = AssessedTrial.of(result("a", "ERROR", agent=text, detail=text), None)
    written = spreadsheet.render(Report(AssessedRun([trial], Plan()), None))
    rows = list(csv.reader(io.StringIO(written, newline=""), delimiter=separator))
    assert len(rows) == 2
    assert [cell for cell in rows[1] if cell.lstrip().startswith(tuple("=+-@\uff1d"))] == []


def test_a_run_without_its_plan_fails_a_gate(archeval, tmp_path):
    (store(tmp_path, [result("a", 2.0)]) / "run.json").unlink()
    status, output = archeval("report", tmp_path, "--gate=coverage==1")
    assert (status, "has no run.json" in output) == (1, True)


def test_a_trial_that_is_running_is_no_error_and_fails_a_gate(archeval, tmp_path):
    store(tmp_path, [result("a", 2.0), result("b", 2.0)])
    (tmp_path / "trials/b-mine-L1-r1/result.json").unlink()
    with RunDirectory(tmp_path).running():
        status, output = archeval("report", tmp_path, "--gate=errors==0")
    (group,) = summary(tmp_path)["groups"]
    assert (status, group["running"], group["errors"], group["rank"]) == (1, 1, 0, None)
    assert "1 of 2 trials are still running" in output


def test_an_agent_that_raises_after_submitting_is_named_with_the_cause(project):
    project.challenge()
    project.agent("submit(8); import my_missing_optimiser")
    run = project.run("--agent=mine", "--setting=L1", "--archeval-gate=agent_errors==0")
    assert (run.pytest.ret, run.group["agent_errors"], run.group["valid"]) == (1, 1, 1)
    assert "in 1 of 1 trials: ModuleNotFoundError: No module named 'my_missing_optimiser'" in run.summary["warnings"][0]


def test_different_fingerprints_are_never_mixed_silently(archeval, tmp_path):
    old, new = result("a", 2.0), result("a", 2.0, agent="other", fingerprint="changed")
    status, output = archeval(
        "report", store(tmp_path / "1", [old]), store(tmp_path / "2", [new]), "-o", tmp_path / "m"
    )
    assert (status, (tmp_path / "m").exists()) == (2, False)
    assert "cannot be merged:\na was measured under different fingerprints" in output
    status, output = archeval("report", store(tmp_path / "mixed", [old, new]), "--gate=wins>=1")
    assert status == 1
    assert "warning: a was measured under different fingerprints" in output


def test_a_resumed_run_scores_no_new_trial_on_a_changed_challenge(project):
    project.challenge()
    first = project.run("--agent=starter", "--setting=L2")
    project.challenge(files={"workloads/b.json": '{"work": 8}'})
    second = project.run("--agent=reference", "--setting=L2", "--archeval-resume", directory=first.path)
    assert "toy has changed" in second.output
    assert [(each["agent"], each["score"]) for each in second.results] == [("reference", None), ("starter", 0.5)]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:40], "b-mine-L1-r1/result.json is damaged"),
        (lambda text: "[" * 100_000, "b-mine-L1-r1/result.json is damaged"),
        (lambda text: '{"format": 2}', "b-mine-L1-r1/result.json has format 2, and this release reads format 1"),
        (lambda text: text.replace('"score": 8.0', '"score": NaN', 1), "a score does not fit its outcome"),
        (lambda text: text.replace('"score": 8.0', '"score": null', 1), "a score does not fit its outcome"),
        (lambda text: text.replace('"challenge": "b"', '"challenge": "a"'), "belongs to another trial"),
    ],
)
def test_a_damaged_result_is_named_and_counted_as_an_error(archeval, tmp_path, damage, cause):
    store(tmp_path, [result("a", 2.0), result("b", 8.0)])
    path = tmp_path / "trials/b-mine-L1-r1/result.json"
    path.write_text(damage(path.read_text()))
    status, output = archeval("report", tmp_path)
    (group,) = summary(tmp_path)["groups"]
    assert (status, group["trials"], group["errors"], group["geomean"], group["rank"]) == (0, 2, 1, 2, None)
    assert cause in output


def test_trials_that_were_copied_into_a_run_count_too(archeval, tmp_path):
    store(tmp_path, [result("b", 8.0), result("c", 1.0)])
    store(tmp_path, [result("a", 2.0)])
    shutil.copytree(tmp_path / "trials/a-mine-L1-r1", tmp_path / "trials/copy")
    (tmp_path / "trials/c-mine-L1-r1/result.json").unlink()
    status, output = archeval("report", tmp_path, "--gate=geomean==4,trials==2")
    assert (status, output.count("  ok  ")) == (1, 2)
    assert "FAIL  trials/c-mine-L1-r1 is not in run.json, and has no result" in output


@pytest.mark.parametrize("command", ["report", "regrade", "show"])
def test_a_directory_that_is_no_run_is_refused(archeval, command):
    status, output = archeval(command, "nowhere")
    assert (status, output.count("\n")) == (2, 1)
    assert "nowhere is n" in output


def test_reports_are_a_function_of_the_stored_trials(project, archeval):
    project.challenge()
    project.agent("submit(64), submit(2), submit(8)")
    run = project.run("--agent=mine", "--setting=L1,L2")
    before = {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}
    shutil.rmtree(project.path / "challenges")
    for command in ("report", "regrade"):
        for path in [*run.path.glob("summary.*"), run.path / "index.html", *run.path.glob("trials/*/assessment.json")]:
            path.unlink()
        assert archeval(command, run.path)[0] == 0
        assert {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()} == before


def test_a_large_run_fits_the_terminal(archeval, tmp_path):
    output = archeval("report", store(tmp_path, made_up(400)))[1]
    assert len(output.splitlines()) < 120
    assert output.count("geomean 95%") == 1
    repeated = [result("a", "BUILD_FAIL" if n % 5 else 2.0, repeat=n) for n in range(50)] + [result("a", "ERROR", "L3")]
    lines = [line.split() for line in archeval("report", store(tmp_path / "repeated", repeated))[1].splitlines()]
    assert ["a", "mine", "×2.00", "(10/50)", "error"] in lines


def test_show_prints_a_trial_with_its_commands_diffs_and_verdicts(project, archeval):
    project.challenge()
    project.agent("trial.run('seq 3000; printf \"\\\\033[2J\"'), submit(64), submit(8)")
    run = project.run("--agent=mine", "--setting=L1,L3")
    status, output = archeval("show", run.path, "L1")
    for text in ("SIM_OK, score 2.000", "| $ seq 3000", '| -{"width": 64}', "verdict 1: VALIDATION_REJECT", "\\x1b[2J"):
        assert text in output
    assert "Submission 2 (final): SIM_OK, score 2.000: width 64 → 8" in output
    assert '|   "width": 8' in output.partition("Final design: design.json")[2].partition("Submission")[0]
    assert ["b.json", "1,600", "800", "2.000"] in map(str.split, output.splitlines())
    assert (status, "\x1b" in output, "| 1500\n" in output) == (0, False, False)
    assert "| 1500\n" in archeval("show", run.path / "trials/toy-mine-L1-r1", "--full")[1]
    assert archeval("show", run.path) == (2, "archeval: name one of these trials: toy-mine-L1-r1, toy-mine-L3-r1\n")
    (run.path / "trials/toy-mine-L3-r1/result.json").unlink()
    output = archeval("show", run.path, "L3")[1]
    assert "the trial did not finish" in output
    assert "$ seq 3000" in output


def test_shards_of_different_selections_do_not_make_a_run(project, archeval):
    for name in "abc":
        project.challenge(f"toy_{name}")
    first = project.run("--agent=starter", "--setting=L2", "--archeval-shard=1/2").path
    second = project.run("--agent=starter", "--setting=L2", "--archeval-shard=2/2", "-k", "not toy_b").path
    for arguments in (["report", first, second, "--gate=coverage==1"], ["compare", first, first]):
        status, output = archeval(*arguments)
        assert (status, "lacks shard 2/2" in output) == (1, True)


def test_a_card_that_was_not_collected_fails_later_gates_until_the_run_is_resumed(project, archeval):
    project.challenge("sound")
    project.challenge("broken", title="")
    run = project.run("--agent=starter", "--setting=L2", "--continue-on-collection-errors").path
    assert archeval("report", run, "--gate=coverage==1")[0] == 1
    assert archeval("report", run)[0] == 0
    assert "**FAIL**" in (run / "summary.md").read_text()
    project.challenge("broken")
    project.run("--agent=starter", "--setting=L2", "--archeval-resume", directory=run)
    assert archeval("report", run, "--gate=coverage==1")[0] == 0


def test_events_that_cannot_be_read_make_one_trial_an_error(project, archeval):
    project.challenge()
    run = project.run("--agent=starter", "--setting=L1,L2")
    (events := run.path / "trials/toy-starter-L2-r1/events.jsonl").unlink()
    events.mkdir()
    assert archeval("report", run.path)[0] == 0
    assert [group["errors"] for group in run.summary["groups"]] == [0, 1]
