"""The `archeval` command. Each subcommand's module is imported only when it runs, so that help is instant."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from ..schema.errors import Fault


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    module, _, function = arguments.handler.partition(":")
    try:
        return int(getattr(import_module(f".{module}", __name__), function)(arguments))
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (Fault, OSError) as fault:
        print(f"archeval: {fault}", file=sys.stderr)
        return 2


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"pytest-archeval {version('pytest-archeval')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="archeval", description="The companion of `pytest --agent=...`.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the release, and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    simulating = argparse.ArgumentParser(add_help=False)
    simulating.add_argument(
        "--sandbox", "--archeval-sandbox", choices=["auto", "bwrap", "docker"], help="default: auto"
    )
    simulating.add_argument("--image", "--archeval-image", help="the image on which Docker sandboxes are built")
    simulating.add_argument(
        "--sim",
        "--archeval-sim",
        action="append",
        metavar="NAME=PATH",
        help="a simulator that you installed",
    )

    comparing = argparse.ArgumentParser(add_help=False)
    comparing.add_argument(
        "--accept-change",
        "--archeval-accept-change",
        action="append",
        metavar="PART",
        help="go on although this part of a fingerprint differs",
    )

    def command(name: str, handler: str, text: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=text, description=text, parents=parents)
        subparser.set_defaults(handler=handler)
        return subparser

    sub = command("list", "challenges:list_", "list challenges")
    sub.add_argument("paths", nargs="*", type=Path, metavar="DIR", help="default: challenges/, else `shipped`")
    sub.add_argument("--markdown", action="store_true", help="as a Markdown table")

    sub = command("doctor", "simulators:doctor", "say what is ready, and how to get the rest", simulating)
    sub.add_argument("adapters", nargs="*", metavar="ADAPTER", help="install these if need be, and try them")

    sub = command("setup", "simulators:setup", "install simulators now, rather than on first use", simulating)
    sub.add_argument("adapters", nargs="*", metavar="ADAPTER", help="default: all")

    sub = command("pin", "pins:pin", "write the pins of the packages that an adapter's own packages need")
    sub.add_argument("adapter", metavar="ADAPTER")

    sub = command("new", "challenges:new", "write a challenge that passes `check`", simulating)
    sub.add_argument("name", type=Path, help="a name, for a directory in challenges/, or a path")
    sub.add_argument("--adapter", help="default: script")
    sub.add_argument(
        "--from", dest="brief", type=Path, metavar="BRIEF", help="a Markdown brief, in place of a template"
    )
    sub.add_argument("--model", help="drafts what the brief leaves out")

    sub = command("import", "authoring:import_", "make challenges from your checkout of a benchmark", simulating)
    sub.add_argument("benchmark", choices=["verilog-eval", "rtllm", "chipbench", "cvdp"])
    sub.add_argument("path", type=Path, metavar="PATH", help="the root of its repository; for cvdp, a .jsonl file")
    sub.add_argument("-o", "--out", type=Path, default=Path("challenges"), metavar="DIR", help="default: challenges/")
    sub.add_argument("-k", dest="only", default="", metavar="TEXT", help="only the problems whose names contain this")
    sub.add_argument("--attempts", type=int, default=10, metavar="N", help="failed verdicts in a trial; default: 10")

    sub = command("generate", "generation:generate", "write fresh instances that no model has read", simulating)
    sub.add_argument("paths", nargs="+", type=Path, metavar="CHALLENGE", help="a name, a directory, or `shipped`")
    sub.add_argument(
        "--seed", type=int, required=True, metavar="N", help="keep it secret to keep the instances private"
    )
    sub.add_argument(
        "-o", "--out", type=Path, required=True, metavar="DIR", help="gets a directory <name>_s<N> for each"
    )
    sub.add_argument("--quick", action="store_true", help="for training: far quicker, with a weaker reference")

    sub = command("evidence", "generation:evidence", "summarise a challenge's own traces in its evidence/", simulating)
    sub.add_argument("paths", nargs="+", type=Path, metavar="DIR", help="a challenge")

    sub = command("check", "check:check", "prove that challenges are sound", simulating)
    sub.add_argument("paths", nargs="+", type=Path, metavar="DIR", help="a challenge, or a directory of them")
    sub.add_argument("-m", dest="marker", help="only those of this suite, domain or adapter")
    sub.add_argument("--record", action="store_true", help="write baselines/<name>.json")
    sub.add_argument("--deep", action="store_true", help="also prove that it ranks designs well; takes long")

    sub = command("verify", "challenges:verify", "score one design, without an agent", simulating)
    sub.add_argument("challenge", type=Path, help="a directory, or the name of a challenge")
    sub.add_argument("design", type=Path, metavar="DESIGN_DIR")
    sub.add_argument("--holdout", action="store_true", help="on the hold-out inputs")

    sub = command(
        "report", "reports:report", "report on a stored run, or merge shards and runs of several agents", comparing
    )
    sub.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    sub.add_argument("-o", "--out", type=Path, metavar="DIR", help="store the merged run and its reports here")
    sub.add_argument(
        "--gate", "--archeval-gate", action="append", metavar="EXPR", help="thresholds that decide the exit status"
    )
    sub.add_argument("--against", "--archeval-against", type=Path, metavar="RUN", help="fail on a regression")
    sub.add_argument(
        "--details", action="append", default=[], metavar="TRIAL", help="a part of the ids that the page shows in full"
    )

    sub = command("compare", "reports:compare", "fail if a run is a regression against an earlier one", comparing)
    sub.add_argument("earlier", type=Path, metavar="EARLIER_RUN")
    sub.add_argument("run", type=Path, metavar="RUN")

    sub = command("history", "reports:history", "show each agent's figures over runs, as a table and a page", comparing)
    sub.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="oldest first")
    sub.add_argument("-o", "--out", type=Path, default=Path("history"), metavar="DIR", help="default: history/")

    sub = command("show", "reports:show", "print one trial, with its commands, diffs and verdicts")
    sub.add_argument("path", type=Path, metavar="DIR", help="a trial's directory, or a run")
    sub.add_argument("trial", nargs="?", default="", metavar="TRIAL", help="with a run: a part of the trial's id")
    sub.add_argument("--full", action="store_true", help="cut no text short")

    sub = command("regrade", "reports:regrade", "work out a run's rubric and reports again; no score changes")
    sub.add_argument("run", type=Path, metavar="RUN")
    sub.add_argument("--judge", "--archeval-judge", metavar="MODEL", help="answers the rubric's semantic questions")

    sub = command("audit", "reports:audit", "measure a run's final designs again, and name what differs", simulating)
    sub.add_argument("run", type=Path, metavar="RUN")
    sub.add_argument("paths", nargs="*", type=Path, metavar="DIR", help="its challenges; default: found by their names")

    command("schema", "challenges:schema", "print the JSON Schema of cards")
    return parser
