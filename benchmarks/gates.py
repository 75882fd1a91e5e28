"""How often `--archeval-against` fails a simulated agent. Run `python -m benchmarks.gates`."""

from dataclasses import replace

from tabulate import tabulate

from tests.simulated import FAILS, OVERFITS, Scenario

UNCHANGED_RUNS, CHANGED_RUNS = 400, 100
CHANGES: dict[str, list[float | str]] = {
    "All 20% lower": [0.8] * 13,
    "One at ×0.05": [0.05],
    "Two at ×0.1": [0.1] * 2,
    "Four at ×0.2": [0.2] * 4,
    "Four fail": [FAILS] * 4,
    "Four overfit": [OVERFITS] * 4,
    "One fails": [FAILS],
}
CONDITIONS = {
    "3 repeats": Scenario(),
    "3 repeats, 10% hard failures": Scenario(failures=0.1),
    "3 repeats, 30% hard failures": Scenario(failures=0.3),
    "3 repeats, σ = 0.3": Scenario(sigma=0.3),
    "3 repeats, σ = 0.5": Scenario(sigma=0.5),
    "3 repeats, heavy tails": Scenario(noise="heavy"),
    "3 repeats, each challenge its own σ": Scenario(noise="uneven"),
    "3 repeats, three settings, one of which changes": Scenario(settings=("L1", "L2", "L3")),
    "2 repeats against 5": Scenario(repeats=2, earlier_repeats=5),
    "1 repeat": Scenario(repeats=1),
    "1 repeat, 10% hard failures": Scenario(repeats=1, failures=0.1),
    "1 repeat, σ = 0.3": Scenario(repeats=1, sigma=0.3),
    "1 repeat, three settings, one of which changes": Scenario(repeats=1, settings=("L1", "L2", "L3")),
}


def main() -> None:
    rows = []
    for name, scenario in CONDITIONS.items():
        false_alarms = scenario.failed_gates(UNCHANGED_RUNS, seed=1) / UNCHANGED_RUNS
        caught = [replace(scenario, changes=each).failed_gates(CHANGED_RUNS, seed=1) for each in CHANGES.values()]
        rows.append([name, f"{false_alarms:.1%}", *(f"{count / CHANGED_RUNS:.0%}" for count in caught)])
    print(tabulate(rows, ["13 challenges", "Unchanged", *CHANGES], "github"))


if __name__ == "__main__":
    main()
