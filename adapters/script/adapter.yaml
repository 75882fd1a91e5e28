title: the challenge's own simulator
stages: [simulate]
warm: true
source:
  path: /challenge
  include: ["simulator/**/*", "**/*.py", "**/*.c", "**/*.cc", "**/*.cpp", "**/*.h", "**/*.hpp", "Makefile"]
  hide: [workloads, holdout, conftest.py]
  browse: ["**/*"]
  runs: '^/workspace/simulator/|^\S*(python[\d.]*|bash|sh) (\S*/)?simulat(or/|e\.)'
  builds: '\bmake\b'
