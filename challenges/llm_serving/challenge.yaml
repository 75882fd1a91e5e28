title: Serve five language models on one cluster
domain: system
adapter: aiconfigurator
suites: [core, ai_systems]
deliverables: [design.json]
metric: {name: tokens_per_gpu, direction: higher, unit: output tokens a second for each GPU of the cluster}
baseline:
  description: >-
    A pool for each service, with the layouts and batch sizes that a search found best for that service alone. The GPUs
    are handed out, an instance at a time, to the pool with the least headroom
constraints:
  - {metric: gpus, max: 64, description: the sum of the pools}
  - {metric: memory_gib, max: 141, description: what each GPU of the fullest pool needs}
limits: {submissions: 12, cpu_seconds: 20, memory_mb: 1024}
parameters:
  gpu: h200_sxm
  gpus: 64
  services:
    reasoning: {model: deepseek-ai/DeepSeek-V3, max_input: 2400, max_output: 1800, ttft_ms: 2500, tpot_ms: 50}
    assistant: {model: Qwen/Qwen3-235B-A22B-FP8, max_input: 3600, max_output: 600, ttft_ms: 1200, tpot_ms: 40}
    coding: {model: Qwen/Qwen3-32B-FP8, max_input: 7200, max_output: 360, ttft_ms: 1000, tpot_ms: 20}
    documents: {model: nvidia/Llama-3.1-70B-Instruct-FP8, max_input: 9600, max_output: 480, ttft_ms: 4000, tpot_ms: 60}
    chat: {model: Qwen/Qwen3-30B-A3B-FP8, max_input: 1200, max_output: 480, ttft_ms: 300, tpot_ms: 15}
space:
  pools.a: {min: 0, max: 64, step: 2}
  pools.b: {min: 0, max: 64, step: 2}
  pools.c: {min: 0, max: 64, step: 2}
  pools.d: {min: 0, max: 64, step: 2}
  pools.e: {min: 0, max: 64, step: 2}
  pools.f: {min: 0, max: 64, step: 2}
  reasoning.prefill.pool: [a, b, c, d, e, f]
  reasoning.prefill.tp: [1, 2, 4, 8]
  reasoning.prefill.dp: [1, 2, 4, 8]
  reasoning.prefill.ep: [1, 2, 4, 8]
  reasoning.prefill.batch: [1, 2, 4, 8, 16]
  reasoning.decode.pool: [a, b, c, d, e, f]
  reasoning.decode.tp: [1, 2, 4, 8]
  reasoning.decode.dp: [1, 2, 4, 8]
  reasoning.decode.ep: [1, 2, 4, 8]
  reasoning.decode.batch: [8, 16, 24, 32, 48, 64, 96, 128, 192, 256]
  assistant.prefill.pool: [a, b, c, d, e, f]
  assistant.prefill.tp: [1, 2, 4, 8]
  assistant.prefill.dp: [1, 2, 4, 8]
  assistant.prefill.ep: [1, 2, 4, 8]
  assistant.prefill.batch: [1, 2, 4, 8, 16]
  assistant.decode.pool: [a, b, c, d, e, f]
  assistant.decode.tp: [1, 2, 4, 8]
  assistant.decode.dp: [1, 2, 4, 8]
  assistant.decode.ep: [1, 2, 4, 8]
  assistant.decode.batch: [8, 16, 24, 32, 48, 64, 96, 128, 192, 256]
  coding.prefill.pool: [a, b, c, d, e, f]
  coding.prefill.tp: [1, 2, 4, 8]
  coding.prefill.batch: [1, 2, 4, 8, 16]
  coding.decode.pool: [a, b, c, d, e, f]
  coding.decode.tp: [1, 2, 4, 8]
  coding.decode.batch: [8, 16, 24, 32, 48, 64, 96, 128, 192, 256]
  documents.prefill.pool: [a, b, c, d, e, f]
  documents.prefill.tp: [1, 2, 4, 8]
  documents.prefill.batch: [1, 2, 4, 8, 16]
  documents.decode.pool: [a, b, c, d, e, f]
  documents.decode.tp: [1, 2, 4, 8]
  documents.decode.batch: [8, 16, 24, 32, 48, 64, 96, 128, 192, 256]
  chat.prefill.pool: [a, b, c, d, e, f]
  chat.prefill.tp: [1, 2, 4, 8]
  chat.prefill.dp: [1, 2, 4, 8]
  chat.prefill.ep: [1, 2, 4, 8]
  chat.prefill.batch: [1, 2, 4, 8, 16]
  chat.decode.pool: [a, b, c, d, e, f]
  chat.decode.tp: [1, 2, 4, 8]
  chat.decode.dp: [1, 2, 4, 8]
  chat.decode.ep: [1, 2, 4, 8]
  chat.decode.batch: [8, 16, 24, 32, 48, 64, 96, 128, 192, 256]
