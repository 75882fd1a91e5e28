"""How soon a policy is ready, how fast it replays, and whether traces stream; beside ChampSim, if it is installed.

Run `python benchmarks/replay.py [SECONDS]`. SECONDS is the CPU time that your ChampSim's own incremental build takes
after only its bimodal predictor changes; this script builds nothing of it.
Times are CPU seconds, each the least of a few runs.
"""

import json
import sys

from tabulate import tabulate

from pytest_archeval.schema.challenge import SUITE, Adapters, Challenge
from pytest_archeval.schema.errors import Unavailable
from pytest_archeval.schema.setting import Setting
from pytest_archeval.trial.workspace import Workspace
from pytest_archeval.verifier.pool import VerifierPool

COMPILE = "python3 policy/compile.py predictor.cc"
REPLAY = "python3 simulator/replay.py --engine /prepared/replay/tools/engine.so --predictor predictor.so"
CHAMPSIM = "ARCHEVAL_PREDICTOR=$PWD/predictor.so simulator/bin/archeval -w 0"
PEAK_KB = """python3 -c 'import os, subprocess, sys
print(os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)[2].ru_maxrss)'"""
# A million instructions in ChampSim's format, from a loop with one branch.
SYNTHETIC = """python3 -c 'import gzip, struct
loop = struct.pack("<Q56x", 64) * 9 + struct.pack("<Q8B48x", 68, 1, 1, 26, 0, 26, 25, 0, 0)
piece = gzip.compress(loop * 100_000)
open("short.gz", "wb").write(piece); open("long.gz", "wb").write(piece * 10)'"""


def output(workspace: Workspace, command: str) -> str:
    done = workspace.run(command, 3600)
    if done.exit_code:
        sys.exit(f"`{command}` failed:\n{done.output}")
    return done.output


def seconds(workspace: Workspace, command: str, runs: int = 3) -> float:
    timed = f"TIMEFORMAT='%U %S'; time ({command})"
    return min(sum(map(float, output(workspace, timed).splitlines()[-1].split())) for _ in range(runs))


def replay(workspace: Workspace) -> dict[str, float]:
    figures = {"compile a bimodal predictor, s": seconds(workspace, COMPILE)}
    for program in ("gcc", "sqlite"):
        command = f"{REPLAY} evidence/sample-{program}*"
        millions = json.loads(output(workspace, command))["instructions"] / 1e6
        figures[f"replay {program}, M instructions/s"] = millions / seconds(workspace, command)
    output(workspace, SYNTHETIC)
    short, long = (int(output(workspace, f"{PEAK_KB} {REPLAY} {name}.gz")) / 1024 for name in ("short", "long"))
    return figures | {"peak memory, MB": short, "peak memory at ten times the length, MB": long}


def champsim(workspace: Workspace, replayed: dict[str, float]) -> dict[str, float]:
    figures = {}
    for program in ("gcc", "sqlite"):
        output(workspace, f"{COMPILE} && python3 packed.py evidence/sample-{program}* trace")
        rate = 0.6 / seconds(workspace, f"{CHAMPSIM} -i 600000 trace", runs=1)
        figures[f"ChampSim {program}, M instructions/s"] = rate
        figures[f"replay ÷ ChampSim, {program}"] = replayed[f"replay {program}, M instructions/s"] / rate
    start = f"{CHAMPSIM} -i 1 trace"
    bridged = seconds(workspace, f"{COMPILE} && {start}")
    figures["to the first instruction through the bridge, s"] = bridged
    if sys.argv[1:]:
        rebuilt = float(sys.argv[1]) + seconds(workspace, start)
        figures |= {"to the first instruction through a rebuild, s": rebuilt, "rebuild ÷ bridge": rebuilt / bridged}
    return figures


def main() -> None:
    with VerifierPool() as verifiers:

        def workspace(challenge: str) -> Workspace:
            loaded = Challenge.load(SUITE / "challenges" / challenge, Adapters())
            return Workspace(verifiers.verifier(loaded), Setting.L2)

        with workspace("branch_predictor") as opened:
            figures = replay(opened)
        try:
            with workspace("champsim_predictor") as opened:
                figures |= champsim(opened, figures)
        except Unavailable as missing:
            print(missing, file=sys.stderr)
    print(tabulate(figures.items(), ["figure", "value"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
