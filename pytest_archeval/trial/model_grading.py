"""After an L3 trial: measure the frozen candidates, and run the agent's model on them in a new workspace."""

import math
import re
from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from ..sandbox.client import Done, File, Sandbox
from ..schema.documents import parse_json, problems
from ..schema.predictions import MIN_CANDIDATES as MIN_CANDIDATES
from ..schema.predictions import Candidate, Modeling, Prediction
from ..schema.setting import Setting
from ..store.directories import TrialDirectory
from ..verifier.cores import core
from ..verifier.design import Design
from ..verifier.identity import identity
from ..verifier.scoring import kendall_tau as kendall_tau
from ..verifier.verifier import Verifier
from .workspace import CANDIDATES, MODELING_FILES, Workspace

MAX_CANDIDATES = 12
MODEL_CPU_SECONDS = 20
MODEL_SECONDS = 90
# A warning on standard error must not become the last line.
_RUN_MODEL = 'python3 model.py "$0" 2>/tmp/errors || { status=$?; tail -n 1 /tmp/errors; exit $status; }'
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)(?![\w.])", re.IGNORECASE)


def examine_modeling(verifier: Verifier, setting: Setting, directory: TrialDirectory, final: int | None) -> Modeling:
    """Of the submission that counts, whether its design was valid or not."""
    if verifier.card.metric.graded:
        return Modeling(reason="the card asks for no model")
    if final is None:
        return Modeling(reason="nothing was submitted")
    files = directory.read_submission(final)
    faults = {name: "is missing" for name in MODELING_FILES if not files.get(name, b"").strip()}
    prediction = None
    if "prediction.json" not in faults:
        try:
            prediction = Prediction.model_validate(parse_json(files["prediction.json"]))
        except ValueError as error:
            faults["prediction.json"] = (problems(error)[0] if isinstance(error, ValidationError) else str(error))[:200]
    designs, unused = _designs(verifier, files)
    candidates = [_measure(verifier, name, design) for name, design in designs.items()]
    if "model.py" in faults:
        candidates = [each.model_copy(update={"unpredicted": "model.py is missing"}) for each in candidates]
    elif candidates:
        with Workspace(verifier, setting) as workspace:
            workspace.sandbox.write({name: File(data) for name, data in files.items()})
            candidates = _predict_all(workspace.sandbox, candidates)
    tau, reason = agreement(candidates)
    return Modeling(tau=tau, reason=reason, candidates=candidates, prediction=prediction, problems=faults | unused)


def agreement(candidates: Sequence[Candidate]) -> tuple[float | None, str]:
    """τ, or why there is none. A model does not improve it by failing on the hard candidates."""
    pairs = [(each.predicted, each.measured) for each in candidates if each.measured is not None]
    if len(candidates) < MIN_CANDIDATES:
        return None, f"too few candidates: {len(candidates)} distinct, and τ needs {MIN_CANDIDATES}"
    for each in candidates:
        if each.predicted is None and each.measured is not None:
            return None, f"no prediction for {each.name}: {each.unpredicted}"
    return kendall_tau([(predicted, measured) for predicted, measured in pairs if predicted is not None])


def read_number(output: str) -> float:
    """The only number on the last line. Raises ValueError."""
    line = _last_line(output)
    if len(numbers := _NUMBER.findall(line)) != 1:
        raise ValueError(f"the model's last line is not one number: {line!r}")
    if not math.isfinite(number := float(numbers[0])):
        raise ValueError(f"the model printed {numbers[0]}, which is not a finite number")
    return number


def _designs(verifier: Verifier, files: Mapping[str, bytes]) -> tuple[dict[str, Design], dict[str, str]]:
    """The first distinct candidates by name, and why each other one is left out."""
    names = sorted({path.split("/")[1] for path in files if path.startswith(f"{CANDIDATES}/") and path.count("/") > 1})
    designs: dict[str, Design] = {}
    seen: dict[str, str] = {}
    unused = {}
    for name in names:
        home = f"{CANDIDATES}/{name}/"
        design = Design({each: files[home + each] for each in verifier.card.deliverables if home + each in files})
        if (twin := seen.setdefault(identity(design, verifier.card), name)) != name:
            unused[home] = f"is the same design as {twin}"
        elif len(designs) == MAX_CANDIDATES:
            unused[home] = f"is beyond the first {MAX_CANDIDATES} candidates"
        else:
            designs[name] = design
    return designs, unused


def _measure(verifier: Verifier, name: str, design: Design) -> Candidate:
    evaluation = verifier.verify(design)
    if evaluation.outcome.valid:
        return Candidate(name=name, measured=evaluation.metrics[verifier.card.metric.name])
    return Candidate(name=name, unmeasured=f"{evaluation.outcome}: {evaluation.detail:.200}")


def _predict_all(sandbox: Sandbox, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Measured candidates go first, because a model that has broken a limit is not run again."""
    updates: dict[str, dict[str, object]] = {}
    done = Done(0, "")
    for candidate in sorted(candidates, key=lambda each: each.measured is None):
        if not done.exceeded:
            argv = ["/opt/base/bin/bash", "-c", _RUN_MODEL, f"{CANDIDATES}/{candidate.name}"]
            with core(sandbox.require_alive):
                done = sandbox.run(argv, cpu_seconds=MODEL_CPU_SECONDS, seconds=MODEL_SECONDS)
        try:
            updates[candidate.name] = {"predicted": _answer(done)}
        except ValueError as error:
            updates[candidate.name] = {"unpredicted": str(error)}
    return [each.model_copy(update=updates[each.name]) for each in candidates]


def _answer(done: Done) -> float:
    if done.exceeded:
        raise ValueError("the model used too much memory" if done.exceeded == "memory" else "the model timed out")
    if done.exit_code:
        raise ValueError(f"the model crashed with status {done.exit_code}: {_last_line(done.output)}")
    return read_number(done.output)


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2][-200:]
