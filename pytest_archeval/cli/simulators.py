"""The subcommands that look after simulators."""

from argparse import Namespace

from ..reporters.text import plain
from ..sandbox.cache import cache_root
from ..schema.challenge import Adapter, Challenge
from ..schema.errors import Fault, Unavailable
from ..verifier.pool import VerifierPool
from .context import adapters, project_root, verifier_pool


def doctor(arguments: Namespace) -> int:
    """Fails for what is broken, and for what was asked for by name and is absent."""
    healthy = True
    with verifier_pool(arguments) as pool:
        print(f"sandbox: {pool.sandboxes.description}\ncache: {cache_root()}")
        for adapter in _chosen(arguments):
            try:
                status = _diagnose(pool, adapter, install=bool(arguments.adapters))
            except Unavailable as missing:
                status, healthy = str(missing), healthy and not arguments.adapters
            except Fault as fault:
                status, healthy = f"BROKEN: {fault}", False
            if (installation := adapter.manifest.installation) and installation.revisions:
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
    known = adapters(project_root())
    chosen = [known.load(name) for name in arguments.adapters or sorted(known.directories)]
    return [adapter for adapter in chosen if arguments.adapters or "simulate" in adapter.manifest.stages]


def _diagnose(pool: VerifierPool, adapter: Adapter, install: bool) -> str:
    simulator = pool.simulator(adapter)
    if not (install or simulator.system or simulator.downloaded):
        return f"installs itself on first use, or now with `archeval setup {adapter.name}`"
    if not (template := adapter.directory / "template").is_dir():
        return "present, but it has no template to try"
    trial = pool.verifier(Challenge.load(template, adapters(project_root()))).verify_baseline()
    if not trial.outcome.valid:
        raise Fault(trial.verdict(feedback=True).detail)
    return f"ready: a short real run took {trial.cpu_seconds:.1f} CPU s"
