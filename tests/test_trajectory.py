"""`trajectory.json`, and the agent's clock."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_archeval.schema.result import Budget
from pytest_archeval.trial.state import TrialState
from tests.scripts import harbors_verdict


def test_a_trajectory_groups_calls_under_the_reply_that_made_them(project, verifiers):
    run = project.play("""
        trial.run("echo before")
        usage = Usage(input_tokens=10, cached_tokens=4, output_tokens=2, cost=0.5)
        trial.report(Message(text="Wider.", reasoning="Hm.", model="m", usage=usage))
        trial.read("design.json"), submit(8)
        trial.report(Message(text="Done.", usage=usage))
    """)
    path = run.trial / "trajectory.json"
    assert "Trajectory is valid" in harbors_verdict(verifiers, path)
    trajectory = json.loads(path.read_text())
    prompt, command, reply, _ = trajectory["steps"]
    assert (prompt["source"], command["observation"]["results"][0]["content"]) == ("user", "before\n")
    assert [call["function_name"] for call in reply["tool_calls"]] == ["read", "connector.submit_and_wait"]
    assert [event["kind"] for event in reply["extra"]["events"]] == ["edit", "submission", "verdict"]
    assert (reply["reasoning_content"], trajectory["final_metrics"]["total_cost_usd"]) == ("Hm.", 1.0)

    path.write_text(json.dumps(trajectory | {"steps": trajectory["steps"][1:]}))
    assert "validation failed" in harbors_verdict(verifiers, path)


def test_a_trial_that_is_an_error_has_a_trajectory_too(project, verifiers):
    run = project.play("raise ProviderError('down')", error=True)
    assert run.result["outcome"] == "ERROR"
    assert "Trajectory is valid" in harbors_verdict(verifiers, run.trial / "trajectory.json")


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 10), st.booleans()), max_size=6))
def test_the_clock_leaves_out_each_excused_second_once(stops):
    now = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pytest_archeval.trial.state.time", SimpleNamespace(monotonic=lambda: now))
        state = TrialState(Budget(), 1)
        blocks = [state.clock_stopped(only_if_it_fails=not excused) for _, _, excused in stops]
        for now in range(41):
            for block, (start, length, _) in zip(blocks, stops, strict=True):
                if now == start:
                    block.__enter__()
                if now == start + length:
                    block.__exit__(None, None, None)
        seconds = {second for start, length, excused in stops if excused for second in range(start, start + length)}
        assert state.clock() == 40 - len(seconds)
