title: ZigZag's cost model
environment:
  pypi:
    - zigzag-dse==3.9.1
    - cerberus==1.3.8
    - networkx==3.7
    - numpy==2.3.5
    - pyyaml==6.0.5
    - six==1.17.0
    - typeguard==4.8.0
    - typing-extensions==4.16.0
    - scikit-learn==1.7.2  # only `accuracy` reads it: pinned here so that one environment serves both adapters
stages: []
