title: the challenge's own simulator
stages: [simulate]
warm: true
source:
  path: /challenge
  include: ["simulator/**/*", "**/*.py", "**/*.c", "**/*.cc", "**/*.cpp", "**/*.h", "**/*.hpp", "Makefile"]
  hide: [workloads, holdout, conftest.py]
  browse: ["**/*"]
  runs: '(python3?|bash|sh)\s+\S*simulat|(^|[;&|]\s*)\.?/\S*simulator/'
  builds: '\bmake\b'
