"""The options' names and help. Every pytest run of an environment imports this file, so it imports nothing."""

from typing import Literal

Kind = Literal["string", "int", "float", "linelist", "bool"]

OPTIONS: list[tuple[str, Kind, str, str]] = [
    ("agent", "linelist", "NAME[:ARG]", "evaluate the agent that the fixture agent_NAME returns; repeatable"),
    ("setting", "linelist", "L1,L2,L3", "the settings; default: all that the agent supports"),
    ("archeval-dir", "string", "DIR", "the run directory; default: reports/<unique name>"),
    ("archeval-resume", "bool", "", "continue the run in --archeval-dir: only unfinished and errored trials run"),
    ("archeval-repeats", "int", "N", "trials of each item, each with its own seed; default: 1"),
    ("archeval-sandbox", "string", "auto|bwrap|docker", "the kind of sandbox; default: auto"),
    ("archeval-sim", "linelist", "NAME=PATH", "where a simulator that you installed is; repeatable"),
    ("archeval-image", "string", "IMAGE", "the image on which Docker sandboxes are built"),
    ("archeval-gate", "linelist", "EXPR", "thresholds that decide the exit status, such as geomean>=1.1,win_rate>=0.6"),
    ("archeval-against", "string", "DIR", "fail on a regression against this stored run"),
    ("archeval-accept-change", "linelist", "PART", "compare or resume although this part of a fingerprint differs"),
    ("archeval-label", "string", "TEXT", "names the run, such as a release, in comparisons"),
    ("archeval-shard", "string", "I/N", "run this machine's part of the trials, I from 1"),
    ("archeval-judge", "string", "MODEL", "the model that answers the rubric's semantic questions"),
    ("archeval-budget", "string", "low|medium|high", "the caps on metered tools; default: medium"),
    ("archeval-agent-files", "string", "DIR", "the files of --agent=command:..., read-only at /opt/agent"),
    ("archeval-agent-model", "string", "PROVIDER/MODEL", "the model that --agent=command:... may call"),
    ("archeval-max-steps", "int", "N", "model calls in one trial; default: 100"),
    ("archeval-max-tokens", "int", "N", "input and output tokens in one trial; default: 5000000"),
    ("archeval-max-cost", "float", "USD", "model cost of one trial; default: 5"),
    ("archeval-max-run-cost", "float", "USD", "model cost of the whole run, which stops there and can be resumed"),
    ("archeval-max-minutes", "float", "N", "the agent's time in one trial; default: the card's"),
]
ACTIONS = {"linelist": "append", "bool": "store_true"}


def ini_name(flag: str) -> str:
    return flag.replace("-", "_")


def field_name(flag: str) -> str:
    """In `Options`, and as a keyword of `Engine`."""
    return ini_name(flag.removeprefix("archeval-"))
