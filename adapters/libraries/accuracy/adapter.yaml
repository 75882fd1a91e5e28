title: Accuracy of a quantised network on a crossbar
environment:
  pypi: [numpy==2.3.5, scikit-learn==1.7.2]  # scikit-learn is never imported: it only carries the data set
stages: [prepare]
