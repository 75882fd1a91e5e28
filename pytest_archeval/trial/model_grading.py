"""After an L3 trial: run the agent's model on its candidates, the hidden probes and the baseline."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from ..sandbox.cache import digest
from ..sandbox.client import Done, File
from ..schema.card import Card
from ..schema.documents import parse_json, problems
from ..schema.errors import BadInput
from ..schema.predictions import CANDIDATES, MIN_CANDIDATES, MODELING_FILES, Candidate, Modeling, Prediction
from ..schema.setting import Setting
from ..verifier.cores import core
from ..verifier.design import Design, Invalid
from ..verifier.equivalence import normalised, normalised_digest
from ..verifier.scoring import kendall_tau
from ..verifier.verifier import Verifier
from .workspace import Workspace

MAX_CANDIDATES = 12
MODEL_CPU_SECONDS = 20
MODEL_SECONDS = 90
NEUTRAL_DIRECTORY = f"{CANDIDATES}/design"
"""Where the model finds each design."""
# A warning on standard error must not become the last line.
_RUN_MODEL = 'python3 model.py "$0" 2>/tmp/errors || { status=$?; tail -n 1 /tmp/errors; exit $status; }'
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)(?![\w.])", re.IGNORECASE)


@dataclass
class _Case:
    """A design to try the model on, and what is known of it so far."""

    design: Design
    figures: Candidate
    group: str
    """Once the model has broken a limit, the rest of that group is left out: its τ is lost in any case."""
    exempt: bool = False

    def note(self, **figures: object) -> None:
        self.figures = self.figures.model_copy(update=figures)


def grade_model(verifier: Verifier, setting: Setting, files: Mapping[str, bytes] | None, seed: int) -> Modeling | None:
    """Of the files of the submission that counts, whether its design was valid or not. None unless at L3."""
    if not setting.rules.modeling:
        return None
    if verifier.card.metric.graded:
        return Modeling(reason="the card asks for no model")
    if files is None:
        return Modeling(reason="nothing was submitted", probe_reason="nothing was submitted")
    prediction, unusable = _read_modeling_files(files)
    designs, unused = _distinct_candidates(verifier.card, files)
    candidates = [_measure(verifier, name, design, "candidates") for name, design in designs.items()]
    probes = _measure_probes(verifier)
    baseline = _measure_baseline(verifier)

    cases = [*candidates, *probes, baseline]
    if "model.py" in unusable:
        for case in cases:
            case.note(unpredicted="model.py is missing")
    else:
        # The definition is a digest of the hidden workloads among others, so an agent cannot work out the order.
        random.Random(digest(verifier.definition, str(seed), files["model.py"])).shuffle(cases)
        _predict_all(verifier, setting, files, cases)

    tau, reason = agreement([case.figures for case in candidates])
    probe_tau, probe_reason = agreement([case.figures for case in probes])
    return Modeling(
        tau=tau,
        reason=reason,
        candidates=[case.figures for case in candidates],
        probe_tau=probe_tau,
        probe_reason=probe_reason if probes else "the challenge has no probes",
        probes=[case.figures for case in probes],
        baseline=baseline.figures,
        prediction=prediction,
        problems=unusable | unused,
    )


def check_probes(verifier: Verifier, setting: Setting) -> None:
    """Call before an agent starts. Raises BadInput if the setting needs the probes, and they cannot grade a model."""
    if setting.rules.modeling and not verifier.card.metric.graded:
        _measure_probes(verifier)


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
    numbers = _NUMBER.findall(line)
    if len(numbers) != 1:
        raise ValueError(f"the model's last line is not one number: {line!r}")
    number = float(numbers[0])
    if not math.isfinite(number):
        raise ValueError(f"the model printed {numbers[0]}, which is not a finite number")
    return number


def _read_modeling_files(files: Mapping[str, bytes]) -> tuple[Prediction | None, dict[str, str]]:
    """The prediction, and what is wrong with each file that cannot be used."""
    unusable = {}
    for name in MODELING_FILES:
        if not files.get(name, b"").strip():
            unusable[name] = "is empty" if name in files else "is missing"
    if "prediction.json" in unusable:
        return None, unusable
    try:
        return Prediction.model_validate(parse_json(files["prediction.json"])), unusable
    except ValueError as error:
        cause = problems(error)[0] if isinstance(error, ValidationError) else str(error)
        return None, unusable | {"prediction.json": cause[:200]}


def _distinct_candidates(card: Card, files: Mapping[str, bytes]) -> tuple[dict[str, Design], dict[str, str]]:
    """The first distinct candidates by name, and why each other one is left out."""
    names = sorted({path.split("/")[1] for path in files if path.startswith(f"{CANDIDATES}/") and path.count("/") > 1})
    designs: dict[str, Design] = {}
    first_names: dict[str, str] = {}
    unused = {}
    for name in names:
        home = f"{CANDIDATES}/{name}/"
        design = Design.among({path.removeprefix(home): files[path] for path in files if path.startswith(home)}, card)
        first = first_names.setdefault(normalised_digest(design, card), name)
        if first != name:
            unused[home] = f"is the same design as {first}"
        elif len(designs) == MAX_CANDIDATES:
            unused[home] = f"is beyond the first {MAX_CANDIDATES} candidates"
        else:
            designs[name] = design
    return designs, unused


def _measure(verifier: Verifier, name: str, design: Design, group: str) -> _Case:
    evaluation = verifier.verify(design)
    if evaluation.outcome.valid:
        return _Case(design, Candidate(name=name, measured=evaluation.metrics[verifier.card.metric.name]), group)
    return _Case(design, Candidate(name=name, unmeasured=f"{evaluation.outcome}: {evaluation.detail:.200}"), "invalid")


def _measure_probes(verifier: Verifier) -> list[_Case]:
    """Raises BadInput, because a probe is the challenge's."""
    directory = verifier.challenge.directory / "probes"
    remedy = "Mend the probes, draw new ones with `archeval check --deep --record`, or delete probes/"
    # The record spares a new machine a dozen simulations before its first trial.
    recorded = verifier.record.probes if verifier.trusts_record and verifier.record else {}
    probes = []
    for name, design in verifier.probes.items():
        if design.digest in recorded:
            probe = _Case(design, Candidate(name=name, measured=recorded[design.digest]), "probes")
        else:
            probe = _measure(verifier, name, design, "probes")
        if probe.figures.measured is None:
            raise BadInput(f"{directory / name}: the probe is not valid: {probe.figures.unmeasured}. {remedy}")
        probes.append(probe)
    different = len({probe.figures.measured for probe in probes})
    if 0 < different < MIN_CANDIDATES:
        raise BadInput(
            f"{directory}: τ needs {MIN_CANDIDATES} probes that differ in {verifier.card.metric.name}, "
            f"and there are {different}. {remedy}"
        )
    return probes


def _measure_baseline(verifier: Verifier) -> _Case:
    figures = Candidate(name="baseline", measured=verifier.baseline().metrics[verifier.card.metric.name])
    return _Case(verifier.baseline_design, figures, "baseline", exempt=bool(verifier.card.exempt))


def _predict_all(verifier: Verifier, setting: Setting, files: Mapping[str, bytes], cases: Sequence[_Case]) -> None:
    """Note in each case what the model predicts for it, or why it does not."""
    common = {name: File(data) for name, data in files.items() if not name.startswith(f"{CANDIDATES}/")}
    over_limit: dict[str, Done] = {}
    for case in cases:
        try:
            design = normalised(case.design, verifier.card, case.exempt)
            done = over_limit.get(case.group) or _run_model(verifier, setting, common, design)
            if done.exceeded:
                over_limit[case.group] = done
            case.note(predicted=_answer(done))
        except Invalid:
            case.note(unpredicted="the design is malformed")
        except ValueError as error:
            case.note(unpredicted=str(error))


def _run_model(verifier: Verifier, setting: Setting, common: Mapping[str, File], design: Design) -> Done:
    """In a new sandbox each time, so that nothing but the design differs from run to run, and nothing is kept."""
    shown = {f"{NEUTRAL_DIRECTORY}/{name}": File(data) for name, data in design.files.items()}
    argv = ["/opt/base/bin/bash", "-c", _RUN_MODEL, NEUTRAL_DIRECTORY]
    with Workspace(verifier, setting) as workspace:
        workspace.sandbox.write({**common, **shown})
        with core(workspace.sandbox.require_alive):
            return workspace.sandbox.run(argv, cpu_seconds=MODEL_CPU_SECONDS, seconds=MODEL_SECONDS)


def _answer(done: Done) -> float:
    if done.exceeded:
        raise ValueError("the model used too much memory" if done.exceeded == "memory" else "the model timed out")
    if done.exit_code:
        raise ValueError(f"the model crashed with status {done.exit_code}: {_last_line(done.output)}")
    return read_number(done.output)


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2][-200:]
