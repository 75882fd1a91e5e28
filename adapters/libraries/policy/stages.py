"""What the adapters that run policies on traces have in common."""

import json
from pathlib import Path

from adapters.policy.workspace.policy.compile import CompileError, RuleError, compile_policy

from pytest_archeval.guest.kit import BuildFail, Job, Metrics, Reject


def build(job: Job) -> Metrics:
    """Compile each deliverable. Policies that are submitted together share one budget."""
    try:
        sizes = [
            compile_policy(job.submission / name, libraries(job)[Path(name).stem], job.parameters.get("llc_sets", 2048))
            for name in job.deliverables
        ]
    except CompileError as error:
        raise BuildFail(str(error)) from None
    except RuleError as error:
        raise Reject(str(error)) from None
    return {"state_bytes": sum(size.state for size in sizes)}


def libraries(job: Job) -> dict[str, Path]:
    """The compiled policies, by kind."""
    return {Path(name).stem: (job.built / name).with_suffix(".so") for name in job.deliverables}


def trace(workload: Path, shared: Path) -> Path:
    """A workload is a trace, or a JSON entry that names one of those in `shared`."""
    return shared / json.loads(workload.read_bytes())["trace"] if workload.suffix == ".json" else workload
