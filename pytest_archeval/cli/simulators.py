"""The subcommands that look after simulators."""

from argparse import Namespace

from ..reporters.text import plain
from ..sandbox.backend import Spec
from ..sandbox.cache import cache_root
from ..sandbox.client import Sandbox
from ..schema.challenge import Adapter, Adapters, Challenge
from ..schema.errors import Fault, Unavailable
from ..verifier.pool import VerifierPool
from ..verifier.simulator import Simulator
from .context import project, verifier_pool

_IMPORT_ALL = """
import importlib, importlib.metadata, re, sys
adapter, *packages = sys.argv[1:]
importlib.import_module(f"adapters.{adapter}.evaluate")
modules = importlib.metadata.packages_distributions()
for package in packages:
    module = re.sub(r"[-.]", "_", package).lower()
    if module in modules:
        importlib.import_module(module)
"""
"""Imports the stages, and each package that has a module of its own name."""


def doctor(arguments: Namespace) -> int:
    """Fails for what is broken, and for what was asked for by name and is absent."""
    healthy = True
    with verifier_pool(arguments) as pool:
        print(f"sandbox: {pool.sandboxes.description}\ncache: {cache_root()}")
        for adapter in _chosen(arguments):
            try:
                status = _diagnose(pool, project(arguments).adapters, adapter, install=bool(arguments.adapters))
            except Unavailable as missing:
                status, healthy = str(missing), healthy and not arguments.adapters
            except Fault as fault:
                status, healthy = f"BROKEN: {fault}", False
                if "ModuleNotFoundError" in status:
                    status += f". If a package needs that module, run `archeval pin {adapter.name}`"
            installation = adapter.manifest.installation
            if installation and installation.revisions:
                status += f" (known to work: {', '.join(installation.revisions)})"
            print(plain(f"{adapter.name}: {status}"), flush=True)
    return 0 if healthy else 1


def setup(arguments: Namespace) -> int:
    complete = True
    with verifier_pool(arguments) as pool:
        for adapter in _chosen(arguments):
            try:
                _ = pool.simulator(adapter).complete
                print(f"{adapter.name}: installed", flush=True)
            except Unavailable as missing:
                print(f"{adapter.name}: {missing}", flush=True)
                complete = complete and not arguments.adapters
    return 0 if complete else 1


def _chosen(arguments: Namespace) -> list[Adapter]:
    known = project(arguments).adapters
    chosen = [known.load(name) for name in arguments.adapters or sorted(known.directories)]
    return [adapter for adapter in chosen if arguments.adapters or "simulate" in adapter.manifest.stages]


def _diagnose(pool: VerifierPool, known: Adapters, adapter: Adapter, install: bool) -> str:
    simulator = pool.simulator(adapter)
    if not (install or simulator.system or simulator.downloaded):
        return f"not tried: it installs itself on first use, or now with `archeval doctor {adapter.name}`"
    template = adapter.directory / "template"
    if not template.is_dir():
        _require_imports(simulator)
        return "installed, but it has no template with which to try a real run"
    trial = pool.verifier(Challenge.load(template, known)).verify_baseline()
    if not trial.outcome.valid:
        raise Fault(trial.verdict(feedback=True).detail)
    return f"ready: a short real run took {trial.cpu_seconds:.1f} CPU s"


def _require_imports(simulator: Simulator) -> None:
    adapter, spec = simulator.adapter, Spec(simulator.complete, simulator.system)
    if "simulate" not in adapter.manifest.stages:
        return
    packages = [pin.partition("==")[0] for pin in adapter.manifest.environment.pypi]
    with Sandbox(simulator.backend, spec) as sandbox:
        command = ["/opt/base/bin/python3", "-c", _IMPORT_ALL, adapter.name, *packages]
        done = sandbox.run(command, env={"PYTHONPATH": f"{spec.env['PYTHONPATH']}:/"}, seconds=600)
    if done.exit_code:
        raise Fault(done.output.strip().rpartition("\n")[2])
