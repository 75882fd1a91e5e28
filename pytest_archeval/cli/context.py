"""What the subcommands share: the project and its options, as pytest would find them."""

import logging
from argparse import Namespace

from ..engine.options import FLAGS, Options
from ..engine.project import Project
from ..sandbox.cache import log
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
