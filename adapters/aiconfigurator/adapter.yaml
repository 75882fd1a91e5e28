title: AIConfigurator 0.12
environment:
  pypi: [aiconfigurator-core==0.12.0]
stages: [check, simulate]
warm: true
source:
  path: /adapters/aiconfigurator/simulator
  include: ["serving/*.py"]
  browse: ["serving/*.py"]
  usage: >-
    `serving.steps` asks NVIDIA's `aiconfigurator_core`, which is installed, for the time and memory of a step, and
    `serving.cluster` finds what a deployment can serve. Loading takes a few seconds, and a design then a few
    milliseconds. `import serving` loads your copy in simulator/.
  example: |
    python3 - <<'END'
    import json
    from serving.cluster import Cluster

    cluster = Cluster(json.load(open("evidence/parameters.json")))
    design = json.load(open("design.json"))
    hour = json.load(open("evidence/hours.json"))[0]
    print(cluster.resources(design), cluster.serve(design, hour))
    END
  runs: '^import aiconfigurator_core'
