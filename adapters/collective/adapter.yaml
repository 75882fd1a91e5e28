title: Collective timing
stages: [simulate]
source:
  path: /adapters/collective/simulator
  include: ["*.py"]
  browse: ["*.py"]
  usage: >-
    tools/check.py saves your program's schedules, and simulator/timing.py prints the time of one. From Python,
    `timing.measure(fabric, steps)` does the same.
  example: |
    fabric=$(ls evidence/*.json | tail -n 1)
    python3 tools/check.py schedule.py $fabric --save schedules
    python3 simulator/timing.py $fabric schedules/$(basename $fabric)
  runs: 'simulator/timing\.py|^\S*python[\d.]* timing\.py'
