"""Replays the requests of a language model's server through a submitted eviction policy."""

from pathlib import Path

from adapters.policy.workspace.policy import compile as compiler

from pytest_archeval.guest.kit import BadChallenge, BuildFail, Job, Metrics, Reject

from .inputs import Settings, requests_of
from .simulator.replay import measure
from .simulator.traces import BadTrace
from .workspace.eviction.compile import as_replacement_policy

HERE = Path(__file__).parent
ENGINE = Path("/prepared/prefix_cache/tools/engine.so")


def prepare(out: Path) -> None:
    (out / "tools").mkdir(exist_ok=True)
    compiler.shared_object(HERE / "simulator/engine.cc", out / "tools/engine.so", f"-I{HERE}/workspace/eviction")


def build(job: Job) -> Metrics:
    capacity = Settings.of(job.parameters).cache_blocks
    try:
        with as_replacement_policy(job.submission / job.deliverables[0]) as source:
            return {"state_bytes": compiler.compile_policy(source, job.built / "eviction.so", capacity).state}
    except compiler.CompileError as error:
        raise BuildFail(str(error)) from None
    except compiler.RuleError as error:
        raise Reject(str(error)) from None


def simulate(job: Job, workload: Path) -> Metrics:
    settings = Settings.of(job.parameters)
    try:
        trace = requests_of(workload, settings)
        return measure(trace, job.built / "eviction.so", ENGINE, settings.warmup_requests, settings.requests)
    except BadTrace as error:
        raise BadChallenge(str(error)) from None
