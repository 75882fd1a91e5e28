title: C++ policies, isolated as WebAssembly
tools:
  pypi: [ziglang==0.14.1]
  conda: [wabt==1.0.40]
stages: []
