"""Take one design through the adapter's stages, in sandboxes that no agent has touched."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from ..sandbox.backend import ENVIRONMENT, Spec
from ..sandbox.cache import repair
from ..sandbox.client import Done, File, Sandbox
from ..sandbox.spares import Spares
from ..sandbox.trees import cached_copy, list_files, without
from ..schema.card import Card, Tool
from ..schema.errors import Fault
from ..schema.verdict import Evaluation, Metrics, Outcome
from .cores import CORES
from .design import Design, Invalid
from .programs import guarded_programs, mentions_untrusted
from .scoring import check_gates, check_measured, check_static, combine, simulating
from .simulator import Simulator
from .stages import call_stage, run_queued

MAX_REPAIRS = 3


class Evaluator:
    """Each workload has a sandbox to itself. Some wait: wiped ones if the adapter is `warm`, else new ones."""

    def __init__(self, card: Card, simulator: Simulator, challenge_tree: Path) -> None:
        self._card = card
        self._simulator = simulator
        self._manifest = simulator.adapter.manifest
        self._challenge_tree = challenge_tree
        self._measurements = threading.Semaphore(CORES)
        self._sandboxes = threading.Semaphore(CORES)
        self._lock = threading.Lock()
        self._users = 0
        self._closed = False
        self._cache_version: object = ()
        self._ready: list[Sandbox] = []
        self._open: set[Sandbox] = set()
        self.workspaces = Spares(simulator.backend)
        """The sandboxes of this challenge's next agents, which are released and closed with ours."""

    def measure(self, design: Design, workloads: Sequence[str], exempt: bool, cpu_limit: float) -> Evaluation:
        """The metrics of a canonical design on workloads, given by their paths in the challenge. Raises Invalid."""
        # What was measured while the cache was damaged is measured again.
        for _ in range(MAX_REPAIRS):
            version = self._repair()
            try:
                measured = self._measure(design, workloads, exempt, cpu_limit)
            except (Invalid, Fault, OSError):
                if self._closed or self._repair(thorough=True) == version:
                    raise
            else:
                if self._repair() == version:
                    return measured
        raise Fault("the cache keeps losing files: set ARCHEVAL_CACHE to another directory")

    def _measure(self, design: Design, workloads: Sequence[str], exempt: bool, cpu_limit: float) -> Evaluation:
        card, stages = self._card, self._manifest.stages
        constraints = [] if exempt else card.constraints
        job = {
            "deliverables": card.deliverables,
            "parameters": card.parameters,
            "exempt": exempt,
            "programs": self._programs,
        }
        files = {f"submission/{name}": File(data) for name, data in design.files.items()}
        static: Metrics = {}
        spent: list[float] = []
        busy: set[Sandbox] = set()
        abandoned = threading.Event()

        def call(sandbox: Sandbox, name: str, *paths: str) -> Metrics:
            adapter = self._simulator.adapter.name
            busy.add(sandbox)
            try:
                if abandoned.is_set():
                    raise Fault("the measurement was interrupted")
                sandbox.write(files)
                metrics, cpu_seconds = call_stage(sandbox, adapter, name, job, *paths, cpu_seconds=cpu_limit)
            finally:
                busy.discard(sandbox)
            spent.append(cpu_seconds)
            return metrics

        def simulate(workload: str) -> Metrics:
            with simulating(card, static, workload), self._clean_sandbox() as sandbox:
                metrics = static | call(sandbox, "simulate", f"/challenge/{workload}")
                check_gates(card.gates, metrics)
                check_measured(card.metric, constraints, metrics)
            return {name: value for name, value in metrics.items() if math.isfinite(value)}

        with self._measurements:
            if "check" in stages:
                with self._clean_sandbox() as sandbox:
                    static |= call(sandbox, "check")
                check_static(constraints, static)
            if "build" in stages:
                with self.builder() as builder:
                    static |= call(builder, "build")
                    files |= builder.read(trees=["built"], file_limit=card.limits.disk_mb << 20).files
                check_static(constraints, static)
            with ThreadPoolExecutor(CORES) as pool:
                try:
                    measured = dict(zip(workloads, pool.map(simulate, workloads), strict=True))
                except Invalid:
                    raise
                except BaseException:
                    abandoned.set()
                    for sandbox in list(busy):
                        sandbox.close()
                    raise
        metrics = combine(card.metric, measured, card.constraints)
        return Evaluation(outcome=Outcome.SIM_OK, metrics=metrics, workloads=measured, cpu_seconds=sum(spent))

    def run_tool(self, tool: Tool, files: Mapping[str, bytes]) -> Done:
        """Run a metered tool on an agent's files, beside the challenge without its hidden inputs."""
        self._repair()
        public = cached_copy("challenge", without(list_files(self._challenge_tree), "workloads", "holdout"))
        card = self._card.model_dump_json(include={"deliverables", "parameters"})
        env = {"PYTHONPATH": f"{ENVIRONMENT['PYTHONPATH']}:/", "ARCHEVAL_CARD": card}
        with self.builder({"/challenge": public}) as sandbox:
            sandbox.write({name: File(data) for name, data in files.items()})
            argv = ["/opt/base/bin/bash", "-c", tool.command]
            return run_queued(sandbox, self._card.limits.cpu_seconds, argv=argv, env=env)

    @contextmanager
    def builder(self, mounts: Mapping[str, Path] | None = None) -> Iterator[Sandbox]:
        """A new sandbox without workloads, which a compiler could be made to print."""
        sandbox = self._start({**self._simulator.evaluating, **(mounts or {})})
        try:
            yield sandbox
        finally:
            self._discard(sandbox)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Around a trial. If the last one is interrupted, its measurement ends with it."""
        with self._lock:
            self._users += 1
        try:
            yield
        except BaseException:
            if self._users == 1:
                self._discard_all()
            raise
        finally:
            with self._lock:
                self._users -= 1

    def release_idle(self) -> None:
        """Free the memory of the ready sandboxes, unless a trial is open. No measurement is disturbed."""
        if not self._users:
            self.workspaces.dismiss()
        while not self._users and (sandbox := self._take_ready()):
            self._discard(sandbox)

    def close(self) -> None:
        """End every sandbox, and with them the measurements that are under way. No further one starts."""
        with self._lock:
            self._closed = True
        self.workspaces.close()
        self._discard_all()

    def _repair(self, thorough: bool = False) -> object:
        """Returns what changes whenever any process has rebuilt one of our trees."""
        version = repair([*self._simulator.complete.values(), self._challenge_tree], thorough)
        if version != self._cache_version:
            self._cache_version = version
            # These may have loaded a damaged file.
            while sandbox := self._take_ready():
                self._discard(sandbox)
        return version

    @cached_property
    def _programs(self) -> list[str]:
        return guarded_programs(self._card, self._challenge_tree)

    @cached_property
    def _warm(self) -> bool:
        """Whether a sandbox can be used again. No wiping finds all that submitted code could leave in one."""
        runs_submitted_code = self._card.adapter == "script" and mentions_untrusted(self._challenge_tree)
        return self._manifest.warm and not runs_submitted_code

    @contextmanager
    def _clean_sandbox(self) -> Iterator[Sandbox]:
        with self._sandboxes:
            sandbox = self._take_ready() or self._start_complete()
            try:
                self._preload(sandbox)
                yield sandbox
            finally:
                self._give_back(sandbox)

    def _give_back(self, sandbox: Sandbox) -> None:
        with suppress(Fault, OSError):
            if self._warm and sandbox.ask("reset")[0]["clean"]:
                self._ready.append(sandbox)
                return
            if sandbox.alive:
                self._ready.append(self._start_spare())
        self._discard(sandbox)

    def _take_ready(self) -> Sandbox | None:
        while True:
            try:
                sandbox = self._ready.pop()
            except IndexError:
                return None
            if sandbox.alive:
                return sandbox
            self._discard(sandbox)

    def _start_spare(self) -> Sandbox:
        def preload() -> None:
            with suppress(Fault, OSError):
                self._preload(spare)

        spare = self._start_complete()
        threading.Thread(target=preload, daemon=True).start()
        return spare

    def _preload(self, sandbox: Sandbox) -> None:
        sandbox.ask("preload", module=f"adapters.{self._simulator.adapter.name}.evaluate")

    def _start_complete(self) -> Sandbox:
        return self._start({**self._simulator.complete, "/challenge": self._challenge_tree})

    def _start(self, mounts: Mapping[str, Path]) -> Sandbox:
        limits = self._card.limits
        spec = Spec(mounts, self._simulator.system, limits.memory_mb, limits.disk_mb)
        with self._lock:
            if self._closed:
                raise Fault("the verifier has been closed")
            sandbox = Sandbox(self._simulator.backend, spec)
            self._open.add(sandbox)
        return sandbox

    def _discard(self, sandbox: Sandbox) -> None:
        sandbox.close()
        self._open.discard(sandbox)

    def _discard_all(self) -> None:
        for sandbox in list(self._open):
            self._discard(sandbox)
