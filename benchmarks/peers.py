"""The time of one trivial trial: ours through pytest and the library, in both sandboxes, beside two peers'.

Run `python benchmarks/peers.py` as root on a quiet machine that has Debian's docker.io. It starts an engine of its
own, and on first use installs the peers and Docker Compose into the cache.

In each harness an agent writes a design with one shell command, and the same script then scores it. Trials run one
at a time on images that are built beforehand. A trial's time is that of a run of N + 1 trials, less that of a run
of one, over N; the rest is the harness's start.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import trivial
from tabulate import tabulate
from trivial import DESIGN, EVALUATE, FRONT_ENDS, seconds, trial_and_start, write
from uv import find_uv_bin

from pytest_archeval.sandbox.cache import cache_root, cached_tree, digest
from pytest_archeval.sandbox.docker.daemon import Daemon
from pytest_archeval.sandbox.docker.images import Root, image_for
from pytest_archeval.sandbox.environments import base_tree, install_conda

sys.path.append(str(Path(__file__).parents[1]))
from tests.engine import running_engine

PEERS = ("harbor==0.26.0", "inspect-ai==0.3.299")
COMPOSE = "docker-compose==5.5.1"
OFFLINE = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "INSPECT_TELEMETRY": ""}
HARBOR = "Harbor: separate verifier, tuned"

# Without the last line, Compose waits ten seconds for each container to stop.
TUNED = "services:\n  main:\n    network_mode: none\n    stop_grace_period: 0s\n"
HARBOR_TASK = {
    "instruction.md": "Choose a width.\n",
    "task.toml": """
artifacts = ["/workspace/width.txt"]
[environment]
docker_image = "peer:agent"
[verifier.environment]
docker_image = "peer:verifier"
""",
    "environment/docker-compose.yaml": TUNED,
    "solution/solve.sh": f"#!/bin/bash\ncd /workspace\n{DESIGN.format(2)}\n",
    "tests/docker-compose.yaml": TUNED,
    "tests/evaluate.sh": EVALUATE,
    "tests/work": "7",
    "tests/test.sh": "#!/bin/bash\nbash /tests/evaluate.sh /workspace /tests/work /logs/verifier/reward.json\n",
}
INSPECT = f"""
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def trivial():
    async def solve(state, generate):
        await sandbox().exec(["bash", "-c", "{DESIGN.format(2)}"])
        return state
    return solve

@scorer(metrics=[mean()])
def speed():
    async def score(state, target):
        await sandbox().exec(["bash", "evaluate.sh", ".", "work", "result"])
        return Score(value=json.loads(await sandbox().read_file("result"))["speed"])
    return score

files = {{"evaluate.sh": {EVALUATE!r}, "work": "7"}}
samples = [Sample("Choose a width.", files=files) for _ in range(int(sys.argv[1]))]
task = Task(samples, solver=trivial(), scorer=speed(), sandbox="local")
(log,) = eval(task, model="none", max_samples=1, display="none")
assert [sample.scores["speed"].value for sample in log.samples] == [14] * len(samples)
"""


def install_peers() -> Path:
    def build(tree: Path) -> None:
        uv, python = find_uv_bin(), tree / "bin/python"
        subprocess.run([uv, "venv", "-q", "--relocatable", "--python", base_tree() / "bin/python3", tree], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "--python", python, *PEERS], check=True)
        install_conda([COMPOSE], tree / "compose", "/opt/compose")

    return cached_tree(f"peers-{digest(*PEERS, COMPOSE)}", build)


def build_harbor_images(task: Path) -> None:
    """On the same Python and shell as our sandboxes."""
    daemon = Daemon()
    base = image_for(daemon, Root(), {"/opt/base": base_tree()})
    write(task / "tests", {"passwd": "root:x:0:0::/tmp:/bin/bash\n"})
    common = f"FROM {base}\nENV PATH=/opt/base/bin\nCOPY passwd /etc/\nWORKDIR /workspace\n"
    for role, recipe in (("agent", common), ("verifier", f"{common}COPY . /tests\n")):
        write(task / "tests", {"recipe": recipe})
        steps = daemon.api.build(str(task / "tests"), f"peer:{role}", dockerfile="recipe", rm=True, decode=True)
        assert not (errors := [step for step in steps if "error" in step]), errors


def harbor(peers: Path, task: Path, trials: int) -> float:
    jobs = task.with_name("jobs")
    shutil.rmtree(jobs, ignore_errors=True)
    options = ["--agent=oracle", f"--n-attempts={trials}", "--n-concurrent=1", "--quiet", "--yes"]
    took = seconds(peers / "bin/harbor", "run", "--path", task, "--jobs-dir", jobs, *options, cwd=task.parent)
    results = [json.loads(path.read_text()) for path in jobs.glob("*/*/result.json")]
    rewards = [result["exception_info"] or result["verifier_result"]["rewards"] for result in results]
    assert rewards == [{"speed": 14}] * trials, rewards
    return took


def inspect(peers: Path, directory: Path, trials: int) -> float:
    return seconds(peers / "bin/python", "-c", INSPECT, str(trials), cwd=directory)


def main() -> None:
    peers = install_peers()
    with tempfile.TemporaryDirectory() as directory, running_engine() as engine:
        root = Path(directory)
        (root / "docker/cli-plugins").mkdir(parents=True)
        (root / "docker/cli-plugins/docker-compose").symlink_to(next(peers.glob("compose/**/docker-compose")))
        for name in [name for name in os.environ if name.startswith("DOCKER_")]:
            del os.environ[name]
        os.environ.update(OFFLINE, DOCKER_HOST=engine.host, DOCKER_CONFIG=str(root / "docker"))
        os.environ.update(ARCHEVAL_CACHE=str(cache_root()), HOME=directory)
        task = write(root / "task", HARBOR_TASK)
        build_harbor_images(task)
        ours = partial(trivial.run, root / "ours")
        harnesses = {
            **{f"{front}: bubblewrap": (partial(ours, front, "bwrap"), 100) for front in FRONT_ENDS},
            **{f"{front}: Docker": (partial(ours, front, "docker"), 20) for front in FRONT_ENDS[:2]},
            HARBOR: (partial(harbor, peers, task), 5),
            "Inspect AI: no isolation": (partial(inspect, peers, root), 100),
        }
        times = {name: trial_and_start(run, trials) for name, (run, trials) in harnesses.items()}
        versions = ", ".join([*PEERS, COMPOSE, f"Docker {engine.api.version()['Version']}"])
    rows = [
        [name, harnesses[name][1], f"{each * 1000:.1f} ms", f"{times[HARBOR][0] / each:.1f}×", f"{start:.1f} s"]
        for name, (each, start) in times.items()
    ]
    print(tabulate(rows, ["harness", "N", "a trial", "Harbor's time ÷ this", "start"]), versions, sep="\n")


if __name__ == "__main__":
    main()
