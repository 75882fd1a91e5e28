"""Made-up stored runs, for the tests and benchmarks of what is computed from them."""

import itertools
import random

from pytest_archeval.schema.card import Metric
from pytest_archeval.schema.events import Usage
from pytest_archeval.schema.predictions import Candidate, Modeling, Prediction
from pytest_archeval.schema.result import AgentIdentity, Plan, Result, Submission, TrialKey
from pytest_archeval.schema.verdict import Outcome, Verdict
from pytest_archeval.store.directories import RunDirectory, write_record
from pytest_archeval.trial.model_grading import agreement

CYCLES = Metric(name="cycles", direction="lower")
BASELINE = 100.0
PARTS = {f"part{number}": f"{number:064}" for number in range(12)}


def _verdict(score):
    if isinstance(score, str):
        return {"outcome": Outcome(score)}
    return {"outcome": Outcome.SIM_OK, "score": score, "metrics": {"cycles": BASELINE / score}}


def result(challenge, score, setting="L1", agent="mine", tries=None, **fields):
    """`score`, like each of `tries`, is a number or the name of an outcome. A submission takes ten seconds."""
    verdict = _verdict(score)
    if verdict["outcome"].scored:
        tries = tries or ([] if score == "NO_SUBMISSION" else [score])
        submissions = [
            Submission(**_verdict(each), number=number, submitted=10 * number - 1, answered=10 * number, commit="")
            for number, each in enumerate(tries, 1)
        ]
        verdict |= {"submissions": submissions, "submission_budget": 5, "fingerprint": f"{challenge}-1"}
        verdict |= {"metric": CYCLES, "baseline_metrics": {"cycles": BASELINE}}
    return Result(**{"challenge": challenge, "agent": agent, "setting": setting, "domain": "memory"} | verdict | fields)


def modeling(pairs=(), **prediction):
    """`pairs` are the predicted and the measured value of each candidate."""
    candidates = [Candidate(name=f"c{n}", predicted=guess, measured=truth) for n, (guess, truth) in enumerate(pairs)]
    tau, reason = agreement(candidates)
    return Modeling(
        tau=tau, reason=reason, candidates=candidates, prediction=Prediction(**prediction) if prediction else None
    )


def store(path, results, **plan):
    run, results = RunDirectory(path), list(results)
    run.save_plan(Plan(trials=[TrialKey(**dict(each)) for each in results], **plan))
    for each in results:
        write_record(run.trial(each).result, each)
    return path


def made_up(count):
    """Yields the trials of three agents on twenty challenges in all settings, repeated until there are enough."""
    generator = random.Random(0)
    combinations = list(itertools.product(range(20), ("a", "b", "c"), ("L1", "L2", "L3")))
    for index in range(count):
        number, agent, setting = combinations[index % len(combinations)]
        tries = [generator.lognormvariate(0, 0.3) for _ in range(20 if setting == "L1" else 1)]
        fields = {"repeat": 1 + index // len(combinations), "domain": f"d{number % 5}", "submission_budget": len(tries)}
        fields |= {"reference_score": 2.0, "reference_holdout_score": 2.0, "search_score": 1.3}
        fields |= {"fingerprint_parts": PARTS, "agent_identity": AgentIdentity(model=agent), "usage": Usage(cost=1)}
        fields |= {"final": 1 + tries.index(max(tries)), "deliverables": ["design.json"]}
        if setting == "L3":
            candidates = [Candidate(name=f"c{n}", predicted=generator.random(), measured=n) for n in range(4)]
            prediction = Prediction(predicted=generator.uniform(40, 120), range=(50, 100))
            probes = [Candidate(name=f"p{n}", predicted=generator.random(), measured=n) for n in range(12)]
            taus = {"tau": generator.uniform(-1, 1), "probe_tau": generator.uniform(-1, 1)}
            fields["modeling"] = Modeling(**taus, probes=probes, candidates=candidates, prediction=prediction)
        score = "BUILD_FAIL" if setting != "L1" and generator.random() < 0.1 else max(tries)
        if score != "BUILD_FAIL":
            fields["holdout"] = Verdict(**_verdict(0.9 * score))
        yield result(f"c{number}", score, setting, agent, tries if setting == "L1" else None, **fields)
