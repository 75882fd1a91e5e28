"""The subcommands for those who write challenges."""

import json
import shutil
from argparse import Namespace
from os.path import relpath
from pathlib import Path

from tabulate import tabulate

from ..authoring.drafts import require_new
from ..reporters.text import plain
from ..sandbox.trees import list_files
from ..schema.card import Card
from ..schema.errors import BadInput
from ..verifier.design import Design
from .context import project, verifier_pool


def list_(arguments: Namespace) -> int:
    found = project(arguments)
    directories = found.find_challenges(arguments.paths or [found.default_challenges()])
    rows = []
    for directory in directories:
        card = found.load(directory).card
        rows.append([directory.name, " ".join(card.suites), card.domain, card.adapter, card.metric.name, card.title])
    rows.sort(key=lambda row: row[1:3])
    headers = ["challenge", "suites", "domain", "adapter", "metric", "title"]
    print(plain(tabulate(rows, headers, "github" if arguments.markdown else "simple")))
    return 0


def new(arguments: Namespace) -> int:
    directory = arguments.name
    if len(directory.parts) <= 1:
        directory = Path(relpath(project(arguments).root / "challenges" / directory))
    require_new(directory)
    if arguments.brief:
        from .authoring import from_brief

        return from_brief(arguments, directory)
    if arguments.model:
        raise BadInput("--model drafts what a brief leaves out: add --from BRIEF")
    template = project(arguments).adapters.load(arguments.adapter or "script").directory / "template"
    if not template.is_dir():
        raise BadInput(f"adapter `{arguments.adapter}` has no template: it only serves other adapters")
    for name, path in list_files(template).items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, directory / name)
    print(f"wrote {directory}: edit it, then run `archeval check {directory}`")
    return 0


def verify(arguments: Namespace) -> int:
    directory, *others = project(arguments).find_challenges([arguments.challenge])
    if others:
        raise BadInput(f"{arguments.challenge} holds several challenges: name one")
    if not arguments.design.is_dir():
        raise BadInput(f"{arguments.design} is not a directory: name the one that holds the deliverables")
    challenge = project(arguments).load(directory)
    if arguments.holdout and not challenge.inputs("holdout"):
        raise BadInput(f"{directory} has no holdout/")
    with verifier_pool(arguments) as pool:
        design = Design.read(arguments.design, challenge.card)
        evaluation = pool.verifier(challenge).verify(design, "holdout" if arguments.holdout else "workloads")
    print(json.dumps(evaluation.model_dump(mode="json"), indent=1))
    return 0 if evaluation.outcome.valid else 1


def schema(_: Namespace) -> int:
    print(json.dumps(Card.model_json_schema(), indent=1))
    return 0
