"""`archeval check`."""

import json
from argparse import Namespace

from ..authoring.deep.check import TITLES, DeepCheck
from ..authoring.recording import record_baseline
from ..authoring.soundness import Examination, examine, stale_record
from ..reporters.text import plain
from ..schema.errors import BadInput, Fault
from ..verifier.records import Finding, load_record
from ..verifier.verifier import Verifier
from .context import project, verifier_pool
from .display import Display


def check(arguments: Namespace) -> int:
    passed = []
    with verifier_pool(arguments) as pool:
        for directory in project(arguments).find_challenges(arguments.paths):
            try:
                challenge = project(arguments).load(directory)
                if not arguments.marker or arguments.marker in challenge.card.markers:
                    passed.append(_check(pool.verifier(challenge), arguments.deep, arguments.record))
            except Fault as fault:
                _say(directory.name, f"FAILED: {fault}")
                passed.append(False)
    if not passed:
        raise BadInput(f"no challenge is marked `{arguments.marker}`")
    return 0 if all(passed) else 1


def _check(verifier: Verifier, deep: bool, record: bool) -> bool:
    name = verifier.challenge.name
    found = examine(verifier, ("deep" if deep else "baseline") if record else None)
    sound = not found.problems
    problems = found.problems or ([] if record else list(stale_record(verifier)))
    for problem in problems:
        _say(name, f"FAILED: {problem}")
    if not problems:
        scores = ", ".join(f"{design} {score:.3f}" for design, score in found.scores.items())
        _say(name, f"sound: {scores}; {found.cpu_seconds:.1f} CPU s a verdict")
    for note in found.notes:
        _say(name, f"note: {note}")
    if sound and deep:
        return _check_deeply(verifier, record) and not problems
    if not problems:
        _say(name, _state_of_deep_record(verifier, found))
        if record:
            record_baseline(verifier)
    return not problems


def _state_of_deep_record(verifier: Verifier, found: Examination) -> str:
    if found.deep:
        failed = ", ".join(finding.test for finding in found.deep.failures)
        return "the deep record is current: " + (f"it failed {failed}" if failed else "no test failed")
    recorded = load_record(verifier.challenge)
    state = (
        "the deep record is not current, and is dropped" if recorded and recorded.deep else "there is no deep record"
    )
    return f"{state}: `archeval check --deep --record` makes one"


def _check_deeply(verifier: Verifier, record: bool) -> bool:
    name = verifier.challenge.name
    with Display(f"{name}: measuring") as display:
        deep = DeepCheck(verifier, display)
        for finding in deep.run():
            _say(name, _describe(finding, TITLES[finding.test]))
    if record:
        deep.record()
    return all(finding.status != "failed" for finding in deep.findings)


def _describe(finding: Finding, title: str) -> str:
    if finding.status == "does not apply":
        return f"does not apply: {finding.test}: {finding.detail}"
    figure = "undefined" if finding.figure is None else f"{finding.figure:.3g}"
    bound = f"at least {finding.min:g}" if finding.max is None else f"at most {finding.max:g}"
    failed = finding.status == "failed"
    line = f"{'FAILED' if failed else 'passed'}: {finding.test}: {title}: {figure} ({bound})"
    if finding.detail:
        line += f"; {finding.detail}"
    if failed and finding.design:
        line += f": {json.dumps(finding.design)}"
    return line


def _say(name: str, text: str) -> None:
    print(plain(f"{name}: {text}"), flush=True)
