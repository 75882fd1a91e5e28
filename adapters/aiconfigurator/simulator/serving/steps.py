"""The time and memory of one step of a model, from AIConfigurator's tables of measured TensorRT-LLM kernels."""

import logging
from functools import cache
from typing import Any, NamedTuple

from aiconfigurator_core.sdk.backends.factory import get_backend
from aiconfigurator_core.sdk.common import DefaultHFModels
from aiconfigurator_core.sdk.config import RuntimeConfig
from aiconfigurator_core.sdk.config_builders import build_model_config
from aiconfigurator_core.sdk.models import get_model
from aiconfigurator_core.sdk.models.helpers import resolve_context_fmha_by_data
from aiconfigurator_core.sdk.perf_database import get_database_view

BACKEND, VERSION = "trtllm", "1.3.0rc20"
MODES = {"prefill": "static_ctx", "decode": "static_gen"}

# It warns of the same substituted tables for every model that it builds.
logging.getLogger("aiconfigurator_core").setLevel(logging.ERROR)


class Unworkable(Exception):
    """The design breaks a rule. The message holds no simulated figure."""


class Instance(NamedTuple):
    """One copy of a model, on `tp` × `dp` GPUs. Its experts are split `ep` ways, and each expert over the rest."""

    gpu: str
    model: str
    tp: int
    dp: int = 1
    ep: int = 1

    @property
    def gpus(self) -> int:
        return self.tp * self.dp


@cache
def database(gpu: str) -> Any:
    found = get_database_view(gpu, BACKEND, VERSION)
    if found is None:
        raise LookupError(f"AIConfigurator has no tables of TensorRT-LLM {VERSION} for the GPU {gpu}")
    return found


@cache
def built(instance: Instance) -> Any:
    """Pipeline stages and narrower numbers would cost nothing in AIConfigurator, so neither is a choice."""
    gpu, model, tp, dp, ep = instance
    if model not in DefaultHFModels:
        raise LookupError(f"AIConfigurator does not ship the model {model}")
    config = build_model_config(tp, 1, dp, instance.gpus // ep, ep, kvcache_quant_mode="fp8")
    resolve_context_fmha_by_data(config, model, database(gpu), BACKEND, is_context_role=True)
    try:
        return get_model(model, config, BACKEND)
    except ValueError as error:
        raise Unworkable(f"{model} cannot run with tp {tp}, dp {dp} and ep {ep}: {error}") from None


def summary(instance: Instance, phase: str, batch: int, tokens: int) -> Any:
    """Of a step in which each attention replica has `batch` requests, with this many tokens each so far."""
    runtime = RuntimeConfig(batch_size=batch, isl=tokens, osl=2)
    return get_backend(BACKEND).run_static(built(instance), database(instance.gpu), runtime, MODES[phase])


@cache
def step_ms(instance: Instance, phase: str, batch: int, tokens: int) -> float:
    step = summary(instance, phase, batch, tokens)
    return float(sum(step.get_context_latency_dict().values()) + sum(step.get_generation_latency_dict().values()))


@cache
def memory_gib(instance: Instance, phase: str, batch: int, tokens: int) -> dict[str, float]:
    """On each GPU: `weights`, `activations` and `kvcache`, and the runtime's `nccl` and `others`."""
    return dict(summary(instance, phase, batch, tokens).get_memory())


def kv_bytes(instance: Instance, tokens: int) -> float:
    """Of one request, on each GPU that holds it."""
    return float(built(instance).get_kvcache_bytes_per_sequence(tokens))
