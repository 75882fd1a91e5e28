"""The most traffic that a deployment serves within its limits on latency. serving.md gives the same rules in words."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from scipy.optimize import brentq

from .steps import MODES, Instance, Unworkable, database, kv_bytes, memory_gib, step_ms

KV_SHARE = 0.85
"""Of the memory that all else leaves free. TensorRT-LLM's default, less its own reserves, is 0.87."""
NODE_GPUS = 8

Design = dict[str, Any]
Hour = dict[str, dict[str, Any]]
"""For each service, its `rate` of requests and their `input` and `output` tokens."""


class Stage(NamedTuple):
    """The prefill or the decode of one service."""

    service: str
    phase: str
    instance: Instance
    batch: int


class Cluster:
    def __init__(self, parameters: dict[str, Any]) -> None:
        self.gpu, self.gpus, self.services = parameters["gpu"], parameters["gpus"], parameters["services"]

    def pools(self, design: Design) -> dict[str, list[Stage]]:
        """The stages of each pool that has any."""
        pools: dict[str, list[Stage]] = {}
        for name, service in self.services.items():
            for phase in MODES:
                knobs = design[name][phase]
                instance = Instance(self.gpu, service["model"], knobs["tp"], knobs.get("dp", 1), knobs.get("ep", 1))
                if instance.gpus > min(NODE_GPUS, design["pools"][knobs["pool"]]):
                    raise Unworkable(f"{name}.{phase}: tp × dp exceeds the GPUs of its pool, or a node's {NODE_GPUS}")
                if instance.gpus % instance.ep:
                    raise Unworkable(f"{name}.{phase}: ep must divide tp × dp")
                pools.setdefault(knobs["pool"], []).append(Stage(name, phase, instance, knobs["batch"]))
        return pools

    def resources(self, design: Design) -> dict[str, float]:
        fullest = max(map(self.memory_gib, self.pools(design).values()))
        return {"gpus": sum(design["pools"].values()), "memory_gib": fullest}

    def memory_gib(self, stages: Sequence[Stage]) -> float:
        """What each GPU of a pool needs, with room for the longest requests."""
        weights, scratch, kv = {}, 0.0, 0.0
        for name, phase, instance, batch in stages:
            service = self.services[name]
            tokens = service["max_input"] + (service["max_output"] if phase == "decode" else 0)
            needs = memory_gib(instance, phase, batch, tokens)
            weights[instance] = needs["weights"]
            scratch = max(scratch, needs["activations"] + needs["nccl"] + needs["others"])
            kv += needs["kvcache"]
        return sum(weights.values()) + scratch + kv / KV_SHARE

    def serve(self, design: Design, hour: Hour) -> dict[str, float]:
        """All services' rates grow by one factor, until the first pool misses a limit."""
        pools = self.pools(design)
        factors = {pool: self.factor(stages, design["pools"][pool], hour) for pool, stages in pools.items()}
        tightest = min(factors, key=factors.__getitem__)
        factor = factors[tightest]
        if not factor:
            raise Unworkable(f"pool {tightest} misses a limit on latency however little traffic there is")
        tokens = sum(hour[name]["rate"] * hour[name]["output"] for name in self.services)
        metrics = {"tokens_per_gpu": factor * tokens / self.gpus}
        return metrics | {f"headroom_{pool}": factors[pool] / factor for pool in sorted(factors)}

    def factor(self, stages: Sequence[Stage], gpus: int, hour: Hour) -> float:
        """By how much the hour's rates can be multiplied before this pool misses a limit."""

        def per_ms(stage: Stage) -> float:
            """Requests for each attention replica."""
            replicas = gpus // stage.instance.gpus * stage.instance.dp
            return float(hour[stage.service]["rate"] / 1000 / replicas)

        prefills = {
            stage: step_ms(stage.instance, "prefill", stage.batch, hour[stage.service]["input"])
            for stage in stages
            if stage.phase == "prefill"
        }
        shares = {stage: per_ms(stage) * step / stage.batch for stage, step in prefills.items()}
        prefilling = sum(shares.values())
        most = math.inf
        if prefills:
            patience = min(self._ttft_ms(stage, stages, hour) - step for stage, step in prefills.items())
            if patience <= 0:
                return 0
            # Pollaczek and Khinchine's mean wait, factor × residual ÷ (1 - factor × prefilling), equals the patience.
            residual = sum(shares[stage] * step for stage, step in prefills.items()) / 2
            most = patience / (residual + prefilling * patience)

        decodes = {stage: per_ms(stage) * hour[stage.service]["output"] for stage in stages if stage.phase == "decode"}
        if not decodes:
            return most
        tpot = min(self.services[stage.service]["tpot_ms"] for stage in decodes)
        full = min(stage.batch / tokens for stage, tokens in decodes.items())

        def excess(factor: float) -> float:
            """The share of time that the pool lacks, if each round is as long as the limits and batches allow."""
            round_ms = full / factor if factor * tpot > full else tpot
            busy = sum(_decode_ms(stage, factor * tokens * round_ms, hour) for stage, tokens in decodes.items())
            return float(factor * prefilling + busy / round_ms - 1)

        if excess(0) >= 0:
            return 0
        most = min(most, 100 * full)  # No step takes less than a hundredth of a millisecond.
        return most if excess(most) <= 0 else float(brentq(excess, 0, most, rtol=1e-7))

    def _ttft_ms(self, prefill: Stage, stages: Sequence[Stage], hour: Hour) -> float:
        """The limit, less the time to move the KV cache unless the same instance decodes."""
        limit: float = self.services[prefill.service]["ttft_ms"]
        if any(stage[:3] == (prefill.service, "decode", prefill.instance) for stage in stages):
            return limit
        bytes_per_ms: float = database(self.gpu).system_spec["node"]["inter_node_bw"] / 1000
        return limit - kv_bytes(prefill.instance, hour[prefill.service]["input"]) / bytes_per_ms


def _decode_ms(stage: Stage, batch: float, hour: Hour) -> float:
    """At a mean batch, with each request half way through its output."""
    tokens = hour[stage.service]["input"] + hour[stage.service]["output"] // 2
    whole, part = divmod(max(1, batch), 1)
    lower, upper = (step_ms(stage.instance, "decode", int(whole) + more, tokens) for more in (0, 1))
    return lower + part * (upper - lower)
