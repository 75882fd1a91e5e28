"""Evidence on the GPU and the models: their figures, each layout's memory, and profiles of a few layouts' steps."""

from collections.abc import Iterator
from typing import Any

from adapters.generation.instance import Instance as ChallengeInstance
from aiconfigurator_core.sdk.utils import get_model_config_from_model_path

from adapters.aiconfigurator.generation.search import has_experts, layouts
from adapters.aiconfigurator.simulator.serving.steps import Instance, database, kv_bytes, memory_gib, summary

Row = dict[str, Any]
SIZES = (
    *("num_hidden_layers", "hidden_size", "num_attention_heads", "num_key_value_heads", "head_dim", "vocab_size"),
    *("intermediate_size", "moe_intermediate_size", "num_experts", "n_routed_experts", "n_shared_experts"),
    *("num_experts_per_tok", "q_lora_rank", "kv_lora_rank", "qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim"),
)
PROFILED = {"prefill": (1, 4), "decode": (1, 8, 32, 128)}


def write_profiles(out: ChallengeInstance, parameters: dict[str, Any], memory: float) -> None:
    gpu, services = parameters["gpu"], parameters["services"]
    system = database(gpu).system_spec
    models = [service["model"] for service in services.values()]
    configs = {model: get_model_config_from_model_path(model)["raw_config"] for model in models}
    hardware = {
        "memory_bytes_per_s": system["gpu"]["mem_bw"],
        "fp8_flops": system["gpu"]["fp8_tc_flops"],
        "nvlink_bytes_per_s": system["node"]["intra_node_bw"],
        "network_bytes_per_s": system["node"]["inter_node_bw"],
        "models": {model: {key: config[key] for key in SIZES if key in config} for model, config in configs.items()},
    }
    out.write("evidence/parameters.json", parameters)
    out.write("evidence/hardware.json", hardware)
    memories, steps = [], []
    for name, service in services.items():
        instances = layouts(gpu, service["model"], memory)
        memories += [_head(name, instance) | _memory(instance) for instance in instances]
        tokens = round(service["max_input"] * 0.8)
        steps += [_head(name, instance) | row for instance in _sample(instances) for row in _steps(instance, tokens)]
    out.write_table("evidence/memory.csv", memories)
    out.write_table("evidence/steps.csv", steps)


def _head(service: str, instance: Instance) -> Row:
    return {"service": service, "tp": instance.tp, "dp": instance.dp, "ep": instance.ep}


def _memory(instance: Instance) -> Row:
    needs = memory_gib(instance, "prefill", 1, 10_000)
    return {
        "weights_gib": round(needs["weights"], 3),
        "runtime_gib": round(needs["nccl"] + needs["others"], 3),
        "activation_bytes_per_token": round(needs["activations"] * 2**30 / 10_000),
        "kv_bytes_per_token": round(kv_bytes(instance, 1)),
    }


def _sample(instances: list[Instance]) -> list[Instance]:
    """The narrowest and the widest with plain tensor parallelism, and one that splits attention by requests."""
    plain = [each for each in instances if each.dp == 1]
    sample = [plain[0], plain[-1]]
    if has_experts(plain[0].gpu, plain[0].model):
        sample.append(max(instances, key=lambda each: (each.dp, each.ep)))
    return sample


def _steps(instance: Instance, tokens: int) -> Iterator[Row]:
    for phase, batches in PROFILED.items():
        for batch in batches:
            step = summary(instance, phase, batch, tokens)
            kernels = dict(step.get_context_latency_dict()) | dict(step.get_generation_latency_dict())
            parts = " ".join(f"{name.partition('_')[2]}={ms:.2f}" for name, ms in kernels.items() if ms >= 0.005)
            total = round(sum(kernels.values()), 2)
            yield {"phase": phase, "batch": batch, "tokens": tokens, "step_ms": total, "kernels_ms": parts}
