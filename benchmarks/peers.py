"""The time of one trivial trial: ours in both sandboxes, beside Harbor's and Inspect AI's.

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
import uuid
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from harness import seconds
from tabulate import tabulate
from uv import find_uv_bin

from pytest_archeval.sandbox.cache import cache_root, cached_tree, digest
from pytest_archeval.sandbox.docker.daemon import Engine
from pytest_archeval.sandbox.docker.images import Root, image_for
from pytest_archeval.sandbox.environments import base_tree, install_conda

sys.path.append(str(Path(__file__).parents[1]))
from tests.engine import running_engine

PEERS = ("harbor==0.26.0", "inspect-ai==0.3.299")
COMPOSE = "docker-compose==5.5.1"
OFFLINE = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "INSPECT_TELEMETRY": ""}
HARBOR = "Harbor: separate verifier, tuned"

DESIGN = "echo {} > width.txt"
EVALUATE = 'read -r width < "$1/width.txt"\necho "{\\"speed\\": $((width * $(cat "$2")))}" > "$3"\n'
OURS = {
    "challenges/trivial/challenge.yaml": """
title: Pick a width
domain: core
adapter: script
deliverables: [width.txt]
metric: {name: speed, direction: higher}
baseline: {description: One lane}
""",
    "challenges/trivial/evaluate.sh": EVALUATE,
    "challenges/trivial/workloads/work": "7",
    **{f"challenges/trivial/{design}/width.txt": "1\n" for design in ("starter", "baseline", "reference")},
    "conftest.py": f"""
import pytest

@pytest.fixture
def agent_trivial(entry):
    def solve(trial):
        trial.run("{DESIGN}".format(entry.repeat + 1))
        trial.submit_and_wait()
    return solve
""",
}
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


def write(directory: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
        (directory / name).chmod(0o755)
    return directory


def install_peers() -> Path:
    def build(tree: Path) -> None:
        uv, python = find_uv_bin(), tree / "bin/python"
        subprocess.run([uv, "venv", "-q", "--relocatable", "--python", base_tree() / "bin/python3", tree], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "--python", python, *PEERS], check=True)
        install_conda([COMPOSE], tree / "compose", "/opt/compose")

    return cached_tree(f"peers-{digest(*PEERS, COMPOSE)}", build)


def ours(sandbox: str, project: Path, trials: int) -> float:
    """A new prompt makes a new fingerprint, and each trial has its own design: no verdict comes from the cache."""
    write(project, {"challenges/trivial/prompt.md": uuid.uuid4().hex})
    shutil.rmtree(project / "run", ignore_errors=True)
    options = [f"--archeval-sandbox={sandbox}", f"--archeval-repeats={trials}", "--archeval-dir=run"]
    took = seconds(sys.executable, "-m", "pytest", "--agent=trivial", "--setting=L1", *options, cwd=project)
    results = [json.loads(path.read_text()) for path in project.glob("run/trials/*/result.json")]
    assert sorted(round(result["score"]) for result in results) == list(range(2, trials + 2))
    measurements = cache_root() / "measurements" / results[0]["fingerprint"]
    assert len(list(measurements.iterdir())) == trials + 1, "one for each trial, and the baseline"
    shutil.rmtree(measurements)
    return took


def build_harbor_images(task: Path) -> None:
    """On the same Python and shell as our sandboxes."""
    engine = Engine()
    base = image_for(engine, Root(), {"/opt/base": base_tree()})
    write(task / "tests", {"passwd": "root:x:0:0::/tmp:/bin/bash\n"})
    common = f"FROM {base}\nENV PATH=/opt/base/bin\nCOPY passwd /etc/\nWORKDIR /workspace\n"
    for role, recipe in (("agent", common), ("verifier", f"{common}COPY . /tests\n")):
        write(task / "tests", {"recipe": recipe})
        steps = engine.api.build(str(task / "tests"), f"peer:{role}", dockerfile="recipe", rm=True, decode=True)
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


def measure(run: Callable[[int], float], trials: int) -> tuple[float, float]:
    """The seconds of a trial, and of the harness's start. The first run fills every cache."""
    run(1)
    one = run(1)
    each = (run(trials + 1) - one) / trials
    return each, one - each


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
        project, task = write(root / "ours", OURS), write(root / "task", HARBOR_TASK)
        build_harbor_images(task)
        harnesses = {
            "pytest-archeval: bubblewrap": (partial(ours, "bwrap", project), 100),
            "pytest-archeval: Docker": (partial(ours, "docker", project), 20),
            HARBOR: (partial(harbor, peers, task), 5),
            "Inspect AI: no isolation": (partial(inspect, peers, root), 100),
        }
        times = {name: measure(run, trials) for name, (run, trials) in harnesses.items()}
        versions = ", ".join([*PEERS, COMPOSE, f"Docker {engine.api.version()['Version']}"])
    rows = [
        [name, harnesses[name][1], f"{each * 1000:.0f} ms", f"{times[HARBOR][0] / each:.1f}×", f"{start:.1f} s"]
        for name, (each, start) in times.items()
    ]
    print(tabulate(rows, ["harness", "N", "a trial", "Harbor's time ÷ this", "start"]), versions, sep="\n")


if __name__ == "__main__":
    main()
