"""The library: trials from a program of one's own."""

import json
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_archeval import Engine, Fault, Message, ProviderError, RunStopped, Usage, load_run
from pytest_archeval.schema.errors import BadInput
from tests.project import EVALUATE
from tests.system import lingers


def submit(trial, width):
    trial.write("design.json", json.dumps({"width": width}))
    return trial.submit_and_wait()


def eight(trial):
    submit(trial, 8)


def test_the_block_is_the_agent_and_each_trial_is_the_next_repeat(project):
    project.challenge()
    with Engine("run") as engine:
        for width in (8, 16):
            with engine.trial("toy", "l2") as trial:
                assert "notes.md" in trial.run("ls evidence").output
                submit(trial, width)
                submit(trial, 2)
    assert (trial.result.repeat, trial.result.attainment) == (2, 1)
    run = load_run("run")
    assert [result.score for result in run.results] == [2, 4]
    assert run.summary.groups[0].attainment == 0.75
    assert (project.path / "run/index.html").exists()


def test_the_library_and_pytest_store_the_same_run(project):
    project.challenge(files={"holdout/c.json": '{"work": 80}'})
    theirs = project.run("--agent=reference", "--setting=L1,L3", "--archeval-repeats=2", "--archeval-label=v1")
    with Engine("run", label="v1") as engine:
        ours = engine.evaluate("reference", settings=["L1", "L3"], repeats=2)

    def untimed(run):
        return [result.model_dump(exclude={"started", "seconds", "submissions"}) for result in run.results]

    def files(path):
        return {file.relative_to(path) for file in path.rglob("*") if "pack" not in file.parts}

    assert untimed(ours) == untimed(load_run(theirs.path))
    assert ours.plan == load_run(theirs.path).plan
    assert files(engine.directory) == files(theirs.path)


def test_the_engine_imports_no_pytest(project):
    project.challenge()
    script = "from pytest_archeval import Engine; import sys\nwith Engine() as e: e.evaluate('starter', settings='L2')"
    subprocess.run([sys.executable, "-c", script + "\nassert not {'pytest', '_pytest'} & set(sys.modules)"], check=True)
    assert len(list(project.path.glob("reports/*/trials/*/result.json"))) == 1


def test_trials_of_several_challenges_are_open_at_once_and_disturb_no_measurement(project):
    for name in "abc":
        project.challenge(name, {"evaluate.sh": f"sleep 0.2 # {uuid.uuid4()}\n{EVALUATE}"})
    everyone = threading.Barrier(12, timeout=300)

    def episode(number):
        with engine.trial("abc"[number % 3], "L1") as trial:
            everyone.wait()
            submit(trial, 4 + number)
        return trial.result.score

    with Engine("run") as engine, ThreadPoolExecutor(12) as pool:
        assert list(pool.map(episode, range(12))) == pytest.approx([(4 + number) / 4 for number in range(12)])
    assert len({result.id for result in load_run("run").results}) == 12


def test_an_exception_of_the_block_is_the_agents_and_is_raised_again(project):
    project.challenge()
    with Engine("run") as engine, pytest.raises(KeyError), engine.trial("toy", "L1") as trial:
        submit(trial, 8)
        raise KeyError("oops")
    assert trial.result.score == 2 and "oops" in trial.result.agent_error


def test_an_outage_is_stored_as_an_error_with_what_it_spent(project):
    project.challenge()
    with Engine("run") as engine, pytest.raises(ProviderError), engine.trial("toy", "L1") as trial:
        trial.report(Message(usage=Usage(input_tokens=7, cost=0.5)))
        raise ProviderError("503")
    run = load_run("run")
    assert (run.results[0].outcome, run.results[0].usage.cost, run.summary.groups[0].cost) == ("ERROR", 0.5, 0.5)


def test_closing_ends_the_trials_of_other_threads_and_leaves_no_process(project):
    project.challenge()
    marker, opened = uuid.uuid4().hex, threading.Event()

    def episode():
        with engine.trial("toy", "L1") as trial:
            trial.run(f"python3 -c 'import time; time.sleep(600)' {marker} &")
            opened.set()
            trial.run("sleep 600")

    with ThreadPoolExecutor() as pool:
        with Engine("run") as engine:
            future = pool.submit(episode)
            assert opened.wait(300)
            (running,) = load_run("run").results
        assert isinstance(future.exception(300), Fault)
    assert not lingers(marker) and not lingers(str(engine.directory))
    assert (running.outcome, load_run("run").results[0].outcome) == ("RUNNING", "ERROR")
    with pytest.raises(BadInput, match="closed"), engine.trial("toy", "L1"):
        pass


def test_an_interruption_of_evaluate_ends_every_trial(project):
    project.challenge()
    marker, began = uuid.uuid4().hex, []

    def solve(trial):
        began.append(trial.seed)
        if len(began) == 3:
            raise KeyboardInterrupt
        trial.run(f"python3 -c 'import time; time.sleep(600)' {marker}")

    with Engine("run") as engine, pytest.raises(KeyboardInterrupt):
        engine.evaluate(solve, settings=["L1"], repeats=5, concurrency=3)
    assert len(began) == 3 and not lingers(marker)
    assert [result.outcome for result in load_run("run").results] == ["ERROR"] * 5


def test_the_run_stops_at_its_cost_and_resumes_with_more(project):
    project.challenge()

    def paying(trial):
        for _ in range(2):
            trial.require_budget()
            trial.report(Message(usage=Usage(cost=1)))
        submit(trial, 8)

    with Engine("run", max_run_cost=3) as engine, pytest.raises(RunStopped, match=r"spent \$3.00"):
        engine.evaluate(paying, settings=["L2"], repeats=3, concurrency=1)
    assert [result.outcome for result in load_run("run").results] == ["SIM_OK", "ERROR", "ERROR"]
    with Engine("run", max_run_cost=10, resume=True) as engine:
        (group,) = engine.evaluate(paying, settings=["L2"], repeats=3).summary.groups
    assert (group.valid, group.cost) == (3, 7)


def test_settings_and_adapters_come_from_the_project_as_for_pytest(project, archeval):
    project.challenge(adapter="mine")
    adapter = project.path / "elsewhere/mine"
    adapter.mkdir(parents=True)
    (adapter / "adapter.yaml").write_text("{title: Mine, stages: [simulate]}")
    (adapter / "evaluate.py").write_text("def simulate(job, _): return {'cycles': 64 / job.design['width'], 'area': 1}")
    project.pytester.makeconftest("def pytest_archeval_adapters(): return [__file__[:-11] + 'elsewhere']")
    project.pytester.makeini("[pytest]\nsetting = L2\narcheval_sim = dramsys=/nowhere\naddopts = --archeval-repeats=2")
    with Engine("run") as engine:
        assert [result.id for result in engine.evaluate(eight).results] == ["toy-eight-L2-r1", "toy-eight-L2-r2"]
    assert archeval("check", "toy")[1].startswith("toy: sound")
    assert "mine" in archeval("list")[1]
    assert "/nowhere is no built DRAMSys" in archeval("doctor", "dramsys")[1]


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda engine: Engine(max_step=3), "did you mean `max_steps`"),
        (lambda engine: engine.evaluate("serch"), "did you mean `search`"),
        (lambda engine: engine.evaluate("starter", settings=["L4"]), "there is no setting `L4`"),
        (lambda engine: engine.evaluate("starter", challenges=["nothing"]), "nothing is no challenge"),
        (lambda engine: engine.evaluate("starter", repeats=0), "at least 1"),
        (lambda engine: engine.trial("toy", "L1,L2").__enter__(), "a trial has one setting"),
        (lambda engine: [engine.evaluate(lambda trial: None, settings="L1") for _ in "ab"], "give this one a `name`"),
    ],
)
def test_a_mistake_is_named(project, use, cause):
    project.challenge()
    with Engine("run") as engine, pytest.raises(BadInput, match=cause):
        use(engine)
