"""From the settings of defaults.json to rvsim's configuration. machine.md and the prompts say the same in words."""

from pathlib import Path
from typing import Any

import rvsim
from adapters.riscv.settings import Machine
from rvsim import BranchPredictor, Cache, Fu, MemoryController, Prefetcher, ReplacementPolicy

from adapters.rvsim.emulator import RAM_BYTES
from adapters.rvsim.workspace.costs import LINE_BYTES, Section, cycles, latency, memory_ports

DEFAULTS = Path(__file__).parent / "defaults.json"
POLICIES = {
    "random": ReplacementPolicy.Random,
    "fifo": ReplacementPolicy.FIFO,
    "plru": ReplacementPolicy.PLRU,
    "lru": ReplacementPolicy.LRU,
}
INCLUSIONS = {"inclusive": Cache.Inclusive, "nine": Cache.NINE, "exclusive": Cache.Exclusive}


def backend(core: Section) -> Any:
    ports = memory_ports(core)
    single = [unit(count=1) for unit in (Fu.IntMul, Fu.IntDiv, Fu.FpAdd, Fu.FpMul, Fu.FpFma, Fu.FpDivSqrt)]
    return rvsim.Backend.OutOfOrder(
        rob_size=core["rob"],
        issue_queue_size=core["issue_queue"],
        load_queue_size=core["load_queue"],
        store_buffer_size=core["store_queue"],
        # rvsim adds these two, and renames every register from the one pool.
        prf_gpr_size=core["registers"] // 2,
        prf_fpr_size=core["registers"] - core["registers"] // 2,
        load_ports=ports,
        fu_config=Fu([Fu.IntAlu(count=core["int_alus"]), Fu.Mem(count=ports), Fu.Branch(count=ports), *single]),
    )


def branch_predictor(predictor: Section) -> Any:
    entries = predictor["entries"]
    bits = entries.bit_length() - 1
    return {
        "tournament": BranchPredictor.Tournament(bits, bits, bits),
        "perceptron": BranchPredictor.Perceptron(history_length=32, table_bits=bits),
        "tage": BranchPredictor.TAGE(
            num_banks=6,
            table_size=entries,
            history_lengths=[4, 8, 16, 32, 64, 128],
            tag_widths=[10] * 6,
            bimodal_entries=4 * entries,
        ),
    }[predictor["kind"]]


def cache_prefetcher(prefetch: Section, level: str) -> Any:
    degree = prefetch[f"{level}_degree"]
    return {
        "off": Prefetcher.Off(),
        "next_line": Prefetcher.NextLine(degree),
        "tagged": Prefetcher.Tagged(degree),
        "stream": Prefetcher.Stream(degree),
        "stride": Prefetcher.Stride(degree, prefetch["stride_entries"]),
    }[prefetch[level]]


def cache(machine: Machine, name: str, mhz: int) -> Any:
    level, holds_data = machine[name], name != "l1i"
    return Cache(
        level["sets"] * level["ways"] * LINE_BYTES,
        ways=level["ways"],
        policy=POLICIES[level["policy"]](),
        latency=latency(name, level, mhz),
        mshr_count=machine["mshrs"][name] if holds_data else None,
        prefetcher=cache_prefetcher(machine["prefetch"], name) if holds_data else None,
    )


def watermarks(dram: Section) -> tuple[int, int]:
    """The lengths of the write queue at which draining starts and stops."""
    entries = dram["write_queue"]
    return entries * dram["drain_start_percent"] // 100, entries * dram["drain_stop_percent"] // 100


def memory_controller(memory: Section, dram: Section, mhz: int) -> Any:
    high, low = watermarks(dram)
    return {
        "fixed": MemoryController.Simple(
            latency=cycles(memory["latency_ns"], mhz), bandwidth_gib_s=memory["gib_per_s"]
        ),
        "ddr5": MemoryController.DDR5(
            channels=1,
            ranks_per_channel=1,
            bank_groups_per_rank=memory["bank_groups"],
            banks_per_group=memory["banks_per_group"],
            column_bits=memory["column_bits"],
            scheduler=dram["scheduler"],
            address_mapping=dram["mapping"],
            refresh=dram["refresh"],
            read_queue_entries=dram["read_queue"],
            write_queue_entries=dram["write_queue"],
            write_high_watermark=high,
            write_low_watermark=low,
            min_writes_per_switch=dram["min_writes"],
        ),
    }[memory["kind"]]


def configuration(machine: Machine, mhz: int) -> Any:
    prefetch = machine["prefetch"]
    loads = rvsim.LoadPrefetcher.Stride(
        table_size=prefetch["stride_entries"], l1_lines=prefetch["load_l1_lines"], l2_lines=prefetch["load_l2_lines"]
    )
    stores = rvsim.StorePrefetcher.Stream(l2_lines=prefetch["store_lines"])
    return rvsim.Config(
        cpu_clock_mhz=mhz,
        bus_width=64,
        ram_size=RAM_BYTES,
        width=machine["core"]["width"],
        backend=backend(machine["core"]),
        branch_predictor=branch_predictor(machine["predictor"]),
        btb_size=machine["predictor"]["btb"],
        l1i=cache(machine, "l1i", mhz),
        l1d=cache(machine, "l1d", mhz),
        l2=cache(machine, "l2", mhz),
        inclusion_policy=INCLUSIONS[machine["l2"]["inclusion"]](),
        load_prefetcher=loads if loads.l1_lines or loads.l2_lines else None,
        store_prefetcher=stores if stores.l2_lines else None,
        memory_controller=memory_controller(machine["memory"], machine["dram"], mhz),
    )
