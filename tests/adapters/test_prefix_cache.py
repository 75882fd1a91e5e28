"""The prefix cache counts what a plain model of it counts, and tells a policy nothing of the future."""

import gzip
import json
import shutil
import statistics
from collections import Counter
from functools import cache
from itertools import combinations, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.prefix_cache.generation.bounds import belady, leading, lru
from adapters.prefix_cache.simulator import traces
from adapters.prefix_cache.simulator.traces import BadTrace, Request
from adapters.prefix_cache.traffic import KINDS, traffic
from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput
from tests.adapters.traces import challenge_on

TEMPLATE = "../adapters/prefix_cache/template"
EVERY_KIND = [(kind, 0.3) for kind in KINDS]
LINE = '{"timestamp": 5, "input_length": 600, "output_length": 9, "hash_ids": [7, 3]}\n'


def policy(victim, use="", state=""):
    return {
        "eviction.cc": f"""#include "eviction.h"
        struct Eviction {{
          {state}
          uint32_t victim(const Request& request) {{ {victim} }}
          void use(const Request& request, const Block& block) {{ {use} }}
        }};"""
    }


def jsonl(requests):
    return "".join(json.dumps(request._asdict()) + "\n" for request in requests).encode()


def prompts(*blocks):
    return [Request(at, 512 * len(ids), 1, list(ids)) for at, ids in enumerate(blocks)]


@pytest.fixture
def on(tmp_path):
    def challenge(files, **parameters):
        return challenge_on(tmp_path, TEMPLATE, files, parameters=parameters)

    return challenge


def test_the_baseline_hits_what_a_model_of_lru_hits(on, verifier_of):
    requests = list(islice(traffic(3, EVERY_KIND), 1500))
    challenge = on(
        {"mine.jsonl.gz": gzip.compress(jsonl(requests))}, cache_blocks=1500, warmup_requests=200, requests=1000
    )
    metrics = verifier_of(challenge).baseline().metrics
    assert metrics["hits"] == sum(lru(requests, 1500)[200:1200])
    assert metrics["blocks"] == sum(len(request.hash_ids) for request in requests[200:1200])


def test_a_block_after_a_missing_one_is_no_hit_and_a_locked_victim_is_passed_over(on, measure):
    # 4 evicts 1 from slot 0. Then 1 takes that slot back, and 2 and 3 are held but do not count. In the fourth request
    # slot 0 is locked, so 5 evicts 2, which leaves the last request one hit.
    requests = prompts([1, 2, 3], [4], [1, 2, 3], [1, 5], [1, 2, 3])
    assert measure(on({"t.jsonl": jsonl(requests)}, cache_blocks=3), policy("return 0;")).metrics["hits"] == 2


def test_a_policy_is_told_of_each_request_and_block(on, measure):
    requests = [Request(70, 600, 11, [1, 2]), Request(95, 513, 12, [1, 3])]
    use = """if (request.time == 0 && block.position == 1) evicted = block.hash;
        if (request.time == 0) return;
        bool right = request.time == 25 && request.input_tokens == 513 && request.output_tokens == 12 &&
          request.blocks == 2 && request.hits == 1 && block.slot == block.position && block.cached == !block.position &&
          block.replaced == (block.position ? evicted : 0);
        if (!right) __builtin_trap();"""
    challenge = on({"t.jsonl": jsonl(requests)}, cache_blocks=2)
    assert measure(challenge, policy("return 1;", use, "uint64_t evicted;")).outcome == "SIM_OK"
    assert measure(challenge, policy("return 1;", use.replace("25", "95"), "uint64_t evicted;")).outcome == "SIM_CRASH"


def test_the_numbers_of_blocks_tell_a_policy_nothing(on, measure):
    """Here an odd number marks each block that is used again, and a small one each that is old."""
    requests = list(islice(traffic(3, [("chat", 1)]), 600))
    uses = Counter(block for request in requests for block in request.hash_ids)
    marked = [one._replace(hash_ids=[2 * block + (uses[block] > 1) for block in one.hash_ids]) for one in requests]
    challenge = on({"plain.jsonl": jsonl(requests), "marked.jsonl": jsonl(marked)}, cache_blocks=1024)
    use = """kept.set(block.slot, block.hash & 1);
        if (!block.cached) blocks++, rising += block.hash > last, last = block.hash;
        if (blocks > 1000 && (rising < blocks * 0.4 || rising > blocks * 0.6)) __builtin_trap();"""
    victim = "while (kept.get(hand = (hand + 1) % SLOTS)) kept.set(hand, 0); return hand;"
    found = measure(challenge, policy(victim, use, "Packed<SLOTS, 1> kept; uint64_t hand, last, blocks, rising;"))
    assert found.workloads["workloads/plain.jsonl"] == found.workloads["workloads/marked.jsonl"]


@pytest.mark.parametrize(
    ("design", "outcome", "cause"),
    [
        (policy("return SLOTS;"), "SIM_CRASH", "no slot"),
        (
            policy("return all[0];", "all[block.slot] = request.time;", "uint32_t all[SLOTS];"),
            "VALIDATION_REJECT",
            "16384",
        ),
        (policy("return *(volatile uint32_t*)100000;"), "SIM_CRASH", "outside its state"),
        (policy("return nothing;"), "BUILD_FAIL", "eviction.cc:4"),
    ],
    ids=["victim", "budget", "memory", "syntax"],
)
def test_a_policy_that_breaks_a_rule_is_told_which(measure, design, outcome, cause):
    found = measure(TEMPLATE, design)
    assert found.outcome == outcome
    assert cause in found.detail + found.log


@given(st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=3), min_size=1, max_size=8), st.integers(3, 5))
def test_no_choice_of_victims_hits_more_than_belady_s(paths, capacity):
    requests = prompts(
        *([int("1" + "".join(map(str, path[:end])), 2) for end in range(1, len(path) + 1)] for path in paths)
    )

    @cache
    def most(at, held):
        if at == len(requests):
            return 0
        blocks = frozenset(requests[at].hash_ids)
        choices = combinations(held - blocks, min(len(held - blocks), capacity - len(blocks)))
        return leading(requests[at].hash_ids, held) + max(most(at + 1, blocks.union(kept)) for kept in choices)

    assert sum(belady(requests, capacity)) == most(0, frozenset())


def test_chat_has_the_statistics_of_mooncake_s_conversation_trace():
    requests = list(islice(traffic(1, [("chat", 1)]), 12_031))
    uses = Counter(block for request in requests for block in request.hash_ids)
    lengths = statistics.quantiles([request.input_length for request in requests], n=10)
    assert [requests[-1].timestamp, uses.total(), len(uses)] == pytest.approx([3_537_000, 288_500, 182_790], rel=0.07)
    assert list(uses.values()).count(1) / len(uses) == pytest.approx(0.76, abs=0.03)
    assert lengths[::4] == pytest.approx([964, 6_909, 27_367], rel=0.12)
    assert sum(belady(requests, 10_000)) / uses.total() == pytest.approx(0.366, abs=0.02)


def test_traffic_is_a_valid_trace_in_which_a_block_always_follows_the_same_one(tmp_path):
    requests = list(islice(traffic(5, EVERY_KIND), 3000))
    traces.write(tmp_path / "t.jsonl", requests)
    assert list(traces.read(tmp_path / "t.jsonl")) == requests
    links = {link for request in requests for link in zip(request.hash_ids, [0, *request.hash_ids], strict=False)}
    assert len(links) == len(dict(links))


def test_a_trace_reads_the_same_however_it_was_saved(tmp_path):
    (tmp_path / "t.jsonl").write_bytes(f"\ufeff{LINE}\n  \n{LINE.replace('5,', '7.0,')}".replace("\n", "\r\n").encode())
    assert list(traces.read(tmp_path / "t.jsonl")) == [Request(0, 600, 9, [1, 2]), Request(2, 600, 9, [1, 2])]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("5,", "4,", "in order"),
        ("5,", "NaN,", "milliseconds"),
        ("600", "-1", "whole numbers of tokens"),
        ("600", "128", "128 tokens are not 2 blocks"),
        ("7", '"a"', "list of whole numbers"),
        ("hash_ids", "blocks", "expected one JSON object"),
        ("}", "", "expected one JSON object"),
    ],
)
def test_a_bad_line_is_named(tmp_path, old, new, cause):
    (tmp_path / "t.jsonl").write_text(LINE + LINE.replace(old, new))
    with pytest.raises(BadTrace, match=f"t.jsonl, line 2: .*{cause}"):
        list(traces.read(tmp_path / "t.jsonl"))


@pytest.mark.parametrize(
    ("name", "parameters", "cause"),
    [
        ("t.jsonl", {"cache_blocks": 1}, "2 blocks does not fit"),
        ("t.jsonl", {"warmup_requests": 1}, "no block after its warm-up"),
        ("t.json", {"requests": 1}, "is not a recipe"),
        ("t.jsonl", {"cache_size": 1}, "`cache_size` is not one of"),
    ],
)
def test_a_workload_that_cannot_be_replayed_is_the_challenge_s_fault(on, verifier_of, name, parameters, cause):
    with pytest.raises(BadInput, match=cause):
        verifier_of(on({name: LINE.encode()}, **parameters)).baseline()


def test_a_user_s_trace_gets_evidence(project, archeval):
    challenge = shutil.copytree(SUITE / "challenges" / TEMPLATE, project.path / "challenges/mine")
    requests = list(islice(traffic(8, [("chat", 1)]), 1000))
    (challenge / "workloads/ours.jsonl").write_bytes(jsonl(requests))
    assert archeval("evidence", challenge)[0] == 0
    (row,) = [line for line in (challenge / "evidence/workloads.md").read_text().splitlines() if "| ours |" in line]
    bound = sum(belady(requests, 4096)[500:]) / sum(len(request.hash_ids) for request in requests[500:])
    assert row.endswith(f"| {bound:.3f} |")
