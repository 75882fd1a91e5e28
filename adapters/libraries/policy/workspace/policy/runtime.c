// The native side of a policy: the runtime of the C that wasm2c makes of it.
//
// The policy's memory is [stack | message | state], and each access is checked against its exact end. The stack, the
// message and the WebAssembly globals are reset after every call, so only the state lasts.
#include <stdio.h>
#include <unistd.h>

#include "module.c"

#define EXPORT __attribute__((visibility("default")))

static uint8_t memory[SCRATCH_BYTES + STATE_BYTES] __attribute__((aligned(64)));
static w2c_policy instance, pristine;
WASM_RT_THREAD_LOCAL uint32_t wasm_rt_call_stack_depth;

void wasm_rt_trap(wasm_rt_trap_t trap) {
  const char* cause = trap == WASM_RT_TRAP_OOB           ? "an access outside its state and stack"
                      : trap == WASM_RT_TRAP_DIV_BY_ZERO ? "a division by zero"
                      : trap == WASM_RT_TRAP_EXHAUSTION  ? "calls that nest too deeply"
                                                         : "an abort or undefined behaviour";
  dprintf(STDERR_FILENO, "The policy trapped on %s.\n", cause);
  _exit(1);
}

void wasm_rt_allocate_memory(wasm_rt_memory_t* made, uint64_t pages, uint64_t most, bool is64, uint32_t page_size) {
  *made = (wasm_rt_memory_t){.data = memory, .size = sizeof memory, .pages = pages, .max_pages = pages};
}

uint64_t wasm_rt_grow_memory(wasm_rt_memory_t* grown, uint64_t pages) { return -1; }

void wasm_rt_allocate_funcref_table(wasm_rt_funcref_table_t* made, uint32_t size, uint32_t most) {
  *made = (wasm_rt_funcref_table_t){.data = calloc(size, sizeof *made->data), .size = size, .max_size = size};
}

static void forget(void) {
  memset(memory, 0, SCRATCH_BYTES);
  instance = pristine;
}

// Returns the number of sets for which the policy was compiled.
EXPORT uint32_t policy_start(void) {
  wasm2c_policy_instantiate(&instance);
  pristine = instance;
  w2c_policy_0x5F_wasm_call_ctors(&instance);
  forget();
  return POLICY_SETS;
}

EXPORT uint64_t policy_call(uint32_t hook, uint64_t value, const void* message, void* reply, size_t size) {
  if (message) memcpy(memory + STACK_BYTES, message, size);
  uint64_t result = w2c_policy_call(&instance, hook, value, STACK_BYTES);
  if (reply) memcpy(reply, memory + STACK_BYTES, size);
  forget();
  return result;
}
