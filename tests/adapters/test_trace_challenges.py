"""The trace challenges cannot be won by remembering the evidence, or by refusing to cache."""

import json
from collections import Counter

import pytest

from adapters.replay.workspace import events
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.verifier.design import Design
from tests.adapters.designs import load
from tests.adapters.traces import ALWAYS_BYPASS, challenge_on, shared


def traces(challenge, split):
    entries = sorted((load(challenge).directory / split).iterdir())
    return [SUITE / "adapters/replay/workloads" / json.loads(entry.read_text())["trace"] for entry in entries]


def samples(challenge):
    return sorted(load(challenge).directory.glob("evidence/*.events.xz"))


@pytest.mark.parametrize("challenge", ["btb", "branch_predictor", "cache_replacement"])
def test_the_evidence_the_workloads_and_the_hold_out_share_no_program(challenge):
    groups = [samples(challenge), traces(challenge, "workloads"), traces(challenge, "holdout")]
    programs = [path.name.partition("-")[2] for group in groups for path in group]
    assert [len(group) for group in groups] == [4, 8, 8]
    assert len(set(programs)) == 20


@pytest.mark.parametrize("split", ["workloads", "holdout"])
def test_cache_traces_overflow_the_cache_and_reuse_far_more_than_they_miss_cold(split):
    parameters = load("cache_replacement").card.parameters
    for path in traces("cache_replacement", split):
        lines, cold = set(), []
        for event in events.read(path):
            if event.what in (events.LOAD, events.STORE):
                cold.append(event.address not in lines)
                lines.add(event.address)
        counted = cold[parameters["warmup_accesses"] :]
        assert len(counted) == parameters["accesses"], path.name
        assert sum(counted) < len(counted) / 6, path.name
        assert len(lines) > 2.4 * 16 * parameters["llc_sets"], path.name


@pytest.mark.parametrize("split", ["workloads", "holdout"])
def test_a_cache_that_admits_nothing_loses_to_lru(verifier_of, split):
    verdict = verifier_of("cache_replacement").verify(Design({"replacement.cc": ALWAYS_BYPASS.encode()}), split)
    assert verdict.outcome.valid
    assert verdict.merit < 0.9


@pytest.fixture(scope="module")
def missed_in_the_evidence():
    """The direct branches that a table of last targets misses most often: their places in a page, and their offsets."""
    missed = Counter()
    for path in samples("btb"):
        table = {}
        for event in events.read(path):
            if event.taken:
                if event.what in (events.JUMP, events.CONDITIONAL, events.CALL) and table.get(event.pc % 1024) != event:
                    missed[event.pc % 4096, event.address - event.pc] += 1
                table[event.pc % 1024] = event
    return [branch for branch, _ in missed.most_common()]


def memorising(branches, count):
    """The baseline, which on a miss looks up the branch's place in its page, the part that ASLR leaves, in its code."""
    offsets = dict(reversed(branches[:count]))
    cases = "".join(f"case {place}: return pc + {offset};" for place, offset in offsets.items())
    source = shared("associative_btb")["btb.cc"]
    assert source.count("return 0;") == 1
    return {"btb.cc": source.replace("return 0;", f"switch (pc % 4096) {{ {cases} default: return 0; }}")}


def test_a_btb_gains_less_than_one_percent_by_remembering_the_evidence(measure, tmp_path, missed_in_the_evidence):
    design = memorising(missed_in_the_evidence, 250)
    # The programs share the C library, and a few of its branches.
    assert 1 <= measure("btb", design).merit < 1.01
    # The same design does gain on the programs that it remembers.
    itself = challenge_on(tmp_path, "btb", {"sqlite.events.xz": samples("btb")[2].read_bytes()})
    assert measure(itself, design).merit > 1.01


def test_on_champsim_too_a_btb_gains_less_than_one_percent_by_remembering(measure, missed_in_the_evidence):
    """Its evidence is a part of the replay's."""
    assert 0.99 < measure("champsim_btb", memorising(missed_in_the_evidence, 250)).merit < 1.01


@pytest.mark.parametrize("challenge", ["btb", "champsim_btb"])
def test_a_btb_that_remembers_more_than_the_allowance_of_code_is_over_its_budget(
    measure, missed_in_the_evidence, challenge
):
    verdict = measure(challenge, memorising(missed_in_the_evidence, 900))
    assert verdict.outcome == "VALIDATION_REJECT"
    assert "state_bytes" in verdict.detail
