"""What the subcommands share: the project and its options, as pytest would find them."""

import logging
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ..engine.options import FLAGS, Options
from ..engine.project import Project
from ..sandbox.cache import log
from ..schema.challenge import Adapters
from ..verifier.pool import VerifierPool


def project(arguments: Namespace) -> Project:
    if "project" not in arguments:
        arguments.project = Project.find()
    found: Project = arguments.project
    return found


def options(arguments: Namespace) -> Options:
    """Those of the command line, over the ini file's."""
    return project(arguments).options({name: value for name, value in vars(arguments).items() if name in FLAGS})


def verifier_pool(arguments: Namespace) -> VerifierPool:
    logging.basicConfig(format="archeval: %(message)s")
    log.setLevel(logging.INFO)
    return project(arguments).verifiers(options(arguments))


def project_root() -> Path:
    return Project.find().root


def adapters(root: Path) -> Adapters:
    return Project.find().adapters


def challenge_directories(paths: Iterable[Path]) -> list[Path]:
    return Project.find().find_challenges(paths)
