"""`archeval evidence` on a user's own traces."""

import gzip

import pytest

from tests.adapters.traces import challenge_on, instruction

LOOP = [instruction(0x4321000), instruction(0x4321004), instruction(0x4321008, "conditional", taken=True)]
STREAM = [instruction(0x4321000, load=0x7654000 + 64 * line) for line in range(5000)]


def evidence(archeval, tmp_path, challenge, trace, **parameters):
    copy = challenge_on(tmp_path, challenge, {"mine.champsimtrace.gz": gzip.compress(trace)}, parameters=parameters)
    for sample in copy.glob("evidence/sample-*"):
        sample.unlink()
    status, output = archeval("evidence", copy)
    return status, output, (copy / "evidence/workloads.md").read_text()


def test_branches_are_described_after_the_warm_up_and_without_addresses(archeval, tmp_path):
    other = [instruction(0x9000), instruction(0x9004, "conditional")]
    trace = b"".join(other * 150 + LOOP * 2000)
    status, _, page = evidence(
        archeval, tmp_path, "branch_predictor", trace, warmup_instructions=300, instructions=3000
    )
    assert status == 0
    for row in ("|  | mine.champsimtrace.gz |", "| Instructions | 3000 |", "| Conditional branches taken | 100.0% |"):
        assert row in page
    assert "| Static conditional branches | 1 |" in page
    assert "4321" not in page and str(0x4321008) not in page


def test_a_cache_s_evidence_describes_what_reaches_the_last_level(archeval, tmp_path):
    status, _, page = evidence(archeval, tmp_path, "cache_replacement", b"".join(STREAM), llc_sets=512)
    assert status == 0
    assert "| Distinct lines | 5001 |" in page, "the data, and one line of code"
    assert "reuse distance below 262,144 | 0.0% |" in page


@pytest.mark.parametrize(
    ("trace", "parameters", "cause"),
    [
        (b"\xff" * 640, {}, "not in ChampSim's format"),
        (b"".join(STREAM), {}, "has no branch"),
        (b"".join(LOOP), {"instructions": -1}, "No length can be negative"),
    ],
    ids=["junk", "no branch", "bad parameter"],
)
def test_a_bad_trace_is_named_and_the_evidence_stays(archeval, tmp_path, trace, parameters, cause):
    status, output, page = evidence(archeval, tmp_path, "branch_predictor", trace, **parameters)
    assert status == 2
    assert "mine.champsimtrace.gz" in output and cause in output
    assert "mine" not in page
