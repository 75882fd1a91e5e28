title: the RISC-V programs
tools:
  pypi: [ziglang==0.14.1]
stages: [prepare]
