title: The layers of neural networks
stages: []
environment:
  pypi: [pyyaml==6.0.5]  # generators read the card's space
