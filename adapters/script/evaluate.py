"""Run the challenge's own `evaluate.sh`."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_archeval.guest.kit import BadChallenge, BuildFail, Crash, Job, Metrics, Reject
from pytest_archeval.guest.untrusted import REMEDY, WHOLE_SUBMISSION

FAILURES = {2: Reject, 3: BuildFail}
MAX_RESULT = 256 * 1024


def simulate(job: Job, workload: Path) -> Metrics:
    result, errors = Path("result.json").absolute(), Path("errors.txt")
    # Read as text, so that a script that was saved on Windows runs too.
    script = Path("/challenge/evaluate.sh").read_text(errors="surrogateescape").removeprefix("\ufeff")
    with programs_withheld(job), errors.open("wb") as stderr:
        status = subprocess.call(
            ["bash", "-c", script, "evaluate.sh", job.submission, workload, result], cwd="/challenge", stderr=stderr
        )
    if status:
        with errors.open(errors="replace") as text:
            raise FAILURES.get(status, Crash)(text.read(8000).strip() or f"evaluate.sh exited with status {status}")
    try:
        with result.open("rb") as file:
            metrics = json.loads(file.read(MAX_RESULT))
    except (OSError, ValueError) as error:
        raise Crash(f"evaluate.sh left no readable result: {error}") from None
    if not isinstance(metrics, dict):
        raise Crash("evaluate.sh must write a JSON object of numbers")
    return {name: value for name, value in metrics.items() if type(value) in (int, float)}


@contextmanager
def programs_withheld(job: Job) -> Iterator[None]:
    """Only `untrusted` finds the submitted programs. In their places are as many zeros, which nothing may read."""
    if job.programs:
        shutil.copytree(job.submission, WHOLE_SUBMISSION)
    changed_at = {}
    for name in job.programs:
        stand_in = job.submission / name
        stand_in.write_bytes(bytes(stand_in.stat().st_size))
        os.utime(stand_in, (0, 0))
        changed_at[name] = stand_in.stat().st_ctime_ns
    yield
    for name in job.programs:
        status = (job.submission / name).stat()
        # Submitted code can set the time of access too, but not without changing the other.
        if status.st_atime and status.st_ctime_ns == changed_at[name]:
            raise BadChallenge(f"evaluate.sh opens the program {name} without `untrusted`. {REMEDY.format(name)}")
