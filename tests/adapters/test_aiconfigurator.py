import json

import pytest

from pytest_archeval.schema.challenge import SUITE
from pytest_archeval.schema.errors import BadInput
from pytest_archeval.schema.setting import Setting
from tests.adapters.designs import files, load, variant

CHALLENGE = "llm_serving"
SECOND_OPINION = """python3 - <<'END'
import json
from aiconfigurator_core.sdk.backends.factory import get_backend
from aiconfigurator_core.sdk.config import RuntimeConfig
from serving.cluster import Cluster, Stage
from serving.steps import Instance, built, database, summary

parameters = json.load(open("evidence/parameters.json"))
throughputs, overflows = [], []
layouts = {"reasoning": (8, 1, 8), "assistant": (2, 2, 4), "coding": (2,), "documents": (4,), "chat": (1,)}
for name, layout in layouts.items():
    service = parameters["services"][name] | {"ttft_ms": 1e9, "tpot_ms": 1e9}
    cluster = Cluster(parameters | {"services": {name: service}})
    instance = Instance(cluster.gpu, service["model"], *layout)
    tokens_in, tokens_out = service["max_input"], service["max_output"]
    hour = {name: {"rate": 1, "input": tokens_in, "output": tokens_out}}

    for batch in (16, 64):
        stages = [Stage(name, "prefill", instance, 1), Stage(name, "decode", instance, batch)]
        runtime = RuntimeConfig(batch_size=batch, isl=tokens_in, osl=tokens_out)
        theirs = get_backend("trtllm").run_agg(built(instance), database(cluster.gpu), runtime, ctx_tokens=tokens_in)
        ours = cluster.factor(stages, instance.gpus, hour) * tokens_out
        throughputs.append([ours, theirs.get_result_dict()["tokens/s"]])

    for batch in range(50, 3000, 50):
        step = summary(instance, "decode", batch, tokens_in + tokens_out)
        fits = cluster.memory_gib([Stage(name, "decode", instance, batch)]) <= 141
        overflows.append([fits, bool(step.check_oom() or step.check_kv_cache_oom())])
print(json.dumps({"throughputs": throughputs, "overflows": overflows}))
END
"""


def changed(**knobs):
    """The baseline, with knobs whose dots are written as two underscores."""
    return files(CHALLENGE, "baseline", {name.replace("__", "."): value for name, value in knobs.items()})


def test_one_model_in_one_pool_agrees_with_aiconfigurators_own_batching_and_memory_checks(workspace_of):
    output = workspace_of(CHALLENGE, Setting.L2).run(SECOND_OPINION, 600).output
    found = json.loads(output.splitlines()[-1])
    ours, theirs = zip(*found["throughputs"], strict=True)
    assert ours == pytest.approx(theirs, rel=0.1)
    assert [True, False] in found["overflows"]
    assert [False, True] in found["overflows"]
    assert [True, True] not in found["overflows"]


@pytest.mark.parametrize(
    ("knobs", "cause"),
    [
        ({"documents__decode__batch": 256}, "memory_gib"),
        ({"assistant__decode__pool": "a"}, "memory_gib"),
        ({"pools__f": 2}, "gpus"),
        ({"chat__decode__pool": "f"}, "exceeds the GPUs of its pool"),
        ({"assistant__decode__tp": 4}, "a node's 8"),
        ({"chat__prefill__ep": 2}, "ep must divide"),
        ({"assistant__decode__ep": 1}, "cannot run with"),
        ({"coding__prefill__batch": 8}, "misses a limit on latency"),
    ],
)
def test_a_deployment_that_cannot_work_is_rejected_with_the_cause(measure, knobs, cause):
    found = measure(CHALLENGE, changed(**knobs))
    assert found.outcome == "VALIDATION_REJECT"
    assert cause in found.detail


@pytest.mark.parametrize("knob", ["pp", "kvcache_quant_mode"])
def test_pipelines_and_narrower_numbers_are_no_choice(measure, knob):
    design = changed()
    design["design.json"]["chat"]["decode"][knob] = 2
    assert measure(CHALLENGE, design).outcome == "VALIDATION_REJECT"


def test_gpus_that_are_left_out_are_paid_for(measure):
    assert measure(CHALLENGE, changed(pools__b=8)).score < 1


def test_the_evidence_gives_a_pools_memory(measure):
    """The baseline's fullest pool holds the assistant's two stages."""
    rows = (SUITE / "challenges" / CHALLENGE / "evidence/memory.csv").read_text().splitlines()
    design, service = changed()["design.json"]["assistant"], load(CHALLENGE).card.parameters["services"]["assistant"]
    weights, scratch, kv = 0, 0, 0
    for phase, stage in design.items():
        row = next(row for row in rows if row.startswith("assistant,{tp},{dp},{ep},".format(**stage)))
        weights_gib, runtime_gib, activation_bytes, kv_bytes = map(float, row.split(",")[4:])
        in_step, kept = (service["max_input"], 0) if phase == "prefill" else (1, service["max_output"])
        weights += weights_gib
        scratch = max(scratch, runtime_gib + stage["batch"] * in_step * activation_bytes / 2**30)
        kv += stage["batch"] * (service["max_input"] + kept) * kv_bytes / 2**30
    measured = measure(CHALLENGE, changed(), cached=True).metrics["memory_gib"]
    assert measured == pytest.approx(weights + scratch + kv / 0.85, rel=1e-3)


def test_a_model_that_would_have_to_be_downloaded_is_the_challenges_fault(measure, tmp_path):
    parameters = json.loads(json.dumps(load(CHALLENGE).card.parameters))
    parameters["services"]["reasoning"]["model"] = "someone/unknown"
    with pytest.raises(BadInput, match="does not ship the model someone/unknown"):
        measure(variant(tmp_path, CHALLENGE, parameters=parameters))


def test_at_l3_there_is_no_simulator(workspace_of):
    workspace = workspace_of(CHALLENGE, Setting.L3)
    for module in ("aiconfigurator_core", "serving.cluster"):
        assert "ModuleNotFoundError" in workspace.run(f"python3 -c 'import {module}'", 120).output
