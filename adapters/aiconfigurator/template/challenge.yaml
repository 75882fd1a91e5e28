title: Serve one language model on eight GPUs
domain: system
adapter: aiconfigurator
deliverables: [design.json]
metric: {name: tokens_per_gpu, direction: higher, unit: output tokens a second for each GPU of the cluster}
baseline: {description: One instance over all eight GPUs that runs both prefill and decode}
constraints:
  - {metric: gpus, max: 8, description: the sum of the pools}
  - {metric: memory_gib, max: 141, description: what each GPU of the fullest pool needs}
limits: {submissions: 6, cpu_seconds: 20}
parameters:
  gpu: h200_sxm
  gpus: 8
  services:
    chat: {model: Qwen/Qwen3-32B-FP8, max_input: 4000, max_output: 1000, ttft_ms: 1000, tpot_ms: 25}
space:
  pools.a: {min: 0, max: 8}
  pools.b: {min: 0, max: 8}
  chat.prefill.pool: [a, b]
  chat.prefill.tp: [1, 2, 4, 8]
  chat.prefill.batch: [1, 2, 4, 8]
  chat.decode.pool: [a, b]
  chat.decode.tp: [1, 2, 4, 8]
  chat.decode.batch: [16, 32, 64, 128, 256]
