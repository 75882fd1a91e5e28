"""Write `baselines/<challenge>.json`, and tell whether what it holds is current."""

from ..sandbox.cache import digest, write_atomically
from ..verifier.records import BaselineRecord, DeepRecord, load_record, record_path, search_budget
from ..verifier.verifier import Verifier


def deep_inputs(verifier: Verifier) -> str:
    """All that the deep check's findings depend on, but for the budget. No wording enters it."""
    settings = verifier.card.deep.model_dump_json(exclude_defaults=True)
    designs = sorted(design.digest for design in verifier.probes.values())
    return digest(verifier.definition, verifier.reference.digest, settings, *designs)


def measures_the_same(verifier: Verifier, recorded: BaselineRecord) -> bool:
    # A probe is found by its digest, so one that has changed or is new is simply measured.
    ignored = {"search_score", "deep", "probes"}
    if recorded.reference_holdout_score is None:
        ignored.add("reference_holdout_score")
    if verifier.simulator.system:
        # Only someone who has built this simulator can record again, so its figures alone decide.
        ignored.add("fingerprint")
    return recorded.model_dump(exclude=ignored) == _measured(verifier).model_dump(exclude=ignored)


def current_deep_record(verifier: Verifier, recorded: BaselineRecord | None) -> DeepRecord | None:
    if not (recorded and recorded.deep and measures_the_same(verifier, recorded)):
        return None
    wanted = deep_inputs(verifier), search_budget(verifier.card)
    return recorded.deep if (recorded.deep.inputs, recorded.deep.budget) == wanted else None


def record_baseline(verifier: Verifier) -> None:
    """Keeps a deep record that is current."""
    recorded = load_record(verifier.challenge)
    deep = current_deep_record(verifier, recorded)
    write_record(verifier, deep, recorded.search_score if recorded and deep else None)


def write_record(verifier: Verifier, deep: DeepRecord | None, search_score: float | None) -> None:
    metric = verifier.card.metric.name
    evaluations = {design.digest: verifier.verify(design) for design in verifier.probes.values()}
    probes = {key: each.metrics[metric] for key, each in evaluations.items() if each.outcome.valid}
    record = _measured(verifier).model_copy(update={"deep": deep, "search_score": search_score, "probes": probes})
    write_atomically(record_path(verifier.challenge), record.model_dump_json(indent=1, exclude_defaults=True) + "\n")


def _measured(verifier: Verifier) -> BaselineRecord:
    return BaselineRecord(
        fingerprint=verifier.definition,
        workloads=verifier.baseline().workloads,
        reference=verifier.reference.digest,
        reference_score=verifier.verify(verifier.reference).merit,
        reference_holdout_score=verifier.verify(verifier.reference, "holdout").score if verifier.has_holdout else None,
    )
