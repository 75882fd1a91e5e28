"""What each command costs, and the connector through each of its front ends. Run `python benchmarks/interfaces.py`."""

import json
import sys
import tempfile
from pathlib import Path

from harness import BIN, seconds
from tabulate import tabulate

CALLS = 50
MCP_CLIENT = """
import json, subprocess, sys, time
server = subprocess.Popen(["connector", "mcp"], stdin=-1, stdout=-1, text=True, bufsize=1)
def ask(method, **params):
    print(json.dumps(dict(jsonrpc="2.0", id=1, method=method, params=params)), file=server.stdin)
    return json.loads(server.stdout.readline())["result"]
start = time.perf_counter()
ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=dict(name="timer", version="1"))
print(json.dumps(dict(jsonrpc="2.0", method="notifications/initialized")), file=server.stdin)
ready = time.perf_counter()
for _ in range(calls := int(sys.argv[1])):
    assert not ask("tools/call", name="submit_and_wait", arguments={}).get("isError")
print(ready - start, (time.perf_counter() - ready) / calls)
"""
AGENT = f"""
import json, time, pytest

def each(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) / {CALLS}

@pytest.fixture
def agent_timer():
    def solve(trial):
        trial.submit_and_wait()
        python = each(lambda: [trial.submit_and_wait() for _ in range({CALLS})])
        shell = each(lambda: trial.run("for i in $(seq {CALLS}); do connector submit_and_wait; done"))
        trial.write("client.py", {MCP_CLIENT!r})
        with open("times.json", "w") as file:
            json.dump([python, shell, *map(float, trial.run("python3 client.py {CALLS}").output.split())], file)
    return solve
"""
FRONT_ENDS = ["a repeated verdict: Python", "a repeated verdict: shell", "MCP's first start", "a repeated verdict: MCP"]
COMMANDS = [
    "--help",
    "list shipped",
    "doctor script",
    "verify cache challenges/cache/reference",
    "check cache",
    "show run",
    "compare run run",
    "report run",
    "regrade run",
    "audit run",
    "history run",
]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        python = seconds(sys.executable, "-c", "", cwd=root, repeats=11)
        times = {"archeval new": seconds(BIN / "archeval", "new", "./challenges/cache", cwd=root)}
        card = root / "challenges/cache/challenge.yaml"
        card.write_text(card.read_text().replace("submissions: 12", "submissions: 200"))
        (root / "conftest.py").write_text(AGENT)
        seconds(BIN / "pytest", "--agent=timer", "--setting=L1", "--archeval-dir=run", cwd=root)
        for command in COMMANDS:
            times[f"archeval {command.split()[0]}"] = seconds(BIN / "archeval", *command.split(), cwd=root, repeats=3)
        times |= zip(FRONT_ENDS, json.loads((root / "times.json").read_text()), strict=True)
    rows = [[name, took * 1000, took / python] for name, took in times.items()]
    print(tabulate(rows, ["", "ms", "÷ Python's start"], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
