"""Trials that wait on a model, all at once, beside Inspect AI without isolation; and what the model proxy adds.

Run `python benchmarks/agents.py` in a checkout with the `models` and `inspect` extras, on a quiet Linux machine.
Each trial makes four calls to a scripted server on loopback. Ours run a command in their sandbox after each, and the
last submits a new design to the verifier. Inspect's run three commands in its `local` sandbox, and then answer.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from tabulate import tabulate
from trivial import childrens_cpu_seconds

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.model_server import ModelServer, Request, Say, inherited_variables
from tests.project import write_challenge

CALLS = 4
MOST_THROUGH_PYTEST = 32
OURS = """
import sys
from pytest_archeval import Engine

directory, count = sys.argv[1], int(sys.argv[2])
with Engine(directory=directory) as engine:
    engine.evaluate("gpt:m", challenges=["toy"], settings=["L2"], repeats=count, concurrency=count)
"""
INSPECTS = """
import sys
sys.modules["anthropic"] = None  # Only our tests need it, and Inspect would spend seconds on importing it.
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash

directory, count = sys.argv[1], int(sys.argv[2])
samples = [Sample("Choose a width.", target="eight") for _ in range(count)]
task = Task(samples, solver=[use_tools(bash()), generate()], scorer=includes(), sandbox="local")
limits = dict.fromkeys(("max_samples", "max_sandboxes", "max_connections", "max_subprocesses"), count)
(log,) = eval(task, model="openai/m", model_args={"responses_api": False}, log_dir=directory, display="none", **limits)
assert log.results.completed_samples == count and log.results.scores[0].metrics["accuracy"].value == 1, log.error
"""
CLIENT = """
import http.client, json, os, statistics, sys, time

connection = http.client.HTTPConnection(os.environ["OPENAI_BASE_URL"].split("/")[2])
messages = [{"role": "user", "content": "word " * 200}] * 100
body = json.dumps({"model": "gpt-5-mini", "stream": True, "messages": messages}).encode()
times = []
for _ in range(int(sys.argv[1])):
    start = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body)
    assert b"[DONE]" in connection.getresponse().read()
    times.append(time.perf_counter() - start)
print(statistics.median(times))
"""


@dataclass
class Measured:
    seconds: float
    cpu_seconds: float
    first_call: float
    bytes: int
    """The peak of the whole process tree, as proportional set size: a page that processes share counts once."""

    def __str__(self) -> str:
        time_taken = f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s"
        return f"{time_taken}, {self.bytes / 1e9:.2f} GB; first call after {self.first_call:.1f} s"


def reply(request: Request, delay: float) -> Say:
    if request.turn < CALLS - 1:
        (tool,) = request.body["tools"]
        (argument,) = tool["function"]["parameters"]["required"]
        return Say("Let me look.", [("bash", {argument: "ls"})], seconds=delay)
    if "connector" not in request.text:
        return Say("eight", seconds=delay)
    design = json.dumps({"width": 8, "never cached": uuid.uuid4().hex})
    return Say("", [("bash", {"command": f"echo '{design}' > design.json; connector submit_and_wait"})], seconds=delay)


def tree_bytes(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def measure(arguments: list[str], root: Path, server: ModelServer, calls: int) -> Measured:
    server.requests.clear()
    start, cpu_before, peak, pause = time.monotonic(), childrens_cpu_seconds(), 0, 0.5
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen([sys.executable, *arguments], cwd=root, stdout=output, stderr=output) as process:
            watched = psutil.Process(process.pid)
            while not has_ended(process, pause):
                before = time.thread_time()
                peak = max(peak, tree_bytes(watched))
                # Looking costs CPU time too: keep it to a twentieth of one core.
                pause = max(0.5, 20 * (time.thread_time() - before))
        seconds = time.monotonic() - start
        if process.returncode or len(server.requests) != calls:
            output.seek(0)
            sys.exit(f"{output.read()}\nstatus {process.returncode}, after {len(server.requests)} calls of {calls}")
    return Measured(seconds, childrens_cpu_seconds() - cpu_before, server.requests[0].time - start, peak)


def has_ended(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def compare(count: int, root: Path, server: ModelServer) -> list[object]:
    run, logs = (tempfile.mkdtemp(dir=root) for _ in range(2))
    if count <= MOST_THROUGH_PYTEST:
        through, goal = f"pytest -n {count}", "1; 3 GB"
        options = ["--setting=L2", f"--archeval-repeats={count}", f"--archeval-dir={run}", "-n", str(count)]
        arguments = ["-m", "pytest", "--agent=gpt:m", *options]
    else:
        through, goal = "Engine.evaluate", "0.5; 6 GB"
        arguments = ["-c", OURS, run, str(count)]
    ours = measure(arguments, root, server, CALLS * count)
    scores = [json.loads(path.read_text())["score"] for path in Path(run).glob("trials/*/result.json")]
    assert scores == [2.0] * count, scores
    inspects = measure(["-c", INSPECTS, logs, str(count)], root, server, CALLS * count)
    return [count, through, ours, inspects, f"{ours.seconds / inspects.seconds:.2f}", goal]


def proxy_latency(root: Path, server: ModelServer, calls: int = 200) -> str:
    server.script = ["Done."]
    (root / "agent").mkdir()
    (root / "agent/client.py").write_text(CLIENT)
    run = Path(tempfile.mkdtemp(dir=root))
    agent = f"--agent=command:python3 /opt/agent/client.py {calls} && connector submit > /dev/null"
    model = ["--archeval-agent-files=agent", "--archeval-agent-model=openai/gpt-5-mini", "--archeval-max-steps=1000"]
    measure(["-m", "pytest", agent, *model, "--setting=L2", f"--archeval-dir={run}"], root, server, calls)
    (events,) = run.glob("trials/*/events.jsonl")
    (proxied,) = (float(e["output"]) for e in map(json.loads, events.read_text().splitlines()) if "command" in e)
    direct = float(subprocess.check_output([sys.executable, root / "agent/client.py", str(calls)]))
    return f"The proxy adds {1000 * (proxied - direct):.1f} ms to a streamed call of 100 KB (goal: at most 10 ms)."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[8, 32, 256], help="trials at once")
    parser.add_argument("--delay", type=float, default=5, help="seconds that the server takes for each call")
    arguments = parser.parse_args()
    for name in inherited_variables():
        del os.environ[name]
    # Checking requests would take the CPU from what is measured.
    with tempfile.TemporaryDirectory() as directory, ModelServer(strict=False) as server:
        os.environ.update(server.variables)
        root = Path(directory)
        write_challenge(root / "challenges/toy")
        server.script = lambda request: reply(request, 0)
        compare(1, root, server)  # Fills both sides' caches.
        server.script = lambda request: reply(request, arguments.delay)
        rows = [compare(count, root, server) for count in arguments.counts]
        print(tabulate(rows, ["at once", "through", "ours", "Inspect AI", "our time ÷ Inspect's", "goal"]))
        print(proxy_latency(root, server))


if __name__ == "__main__":
    main()
