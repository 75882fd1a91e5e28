// The functions to which the compiler and the standard headers emit calls. The linker drops those that are not used.
#pragma once
#include <stddef.h>
#include <stdint.h>

extern "C" {
[[clang::no_builtin]] void* memset(void* to, int value, size_t size) noexcept {
  for (size_t i = 0; i < size; i++) static_cast<char*>(to)[i] = static_cast<char>(value);
  return to;
}

[[clang::no_builtin]] void* memmove(void* to, const void* from, size_t size) noexcept {
  for (size_t i = 0; i < size; i++) {
    size_t at = to < from ? i : size - 1 - i;
    static_cast<char*>(to)[at] = static_cast<const char*>(from)[at];
  }
  return to;
}

[[clang::no_builtin]] void* memcpy(void* to, const void* from, size_t size) noexcept { return memmove(to, from, size); }

[[clang::no_builtin]] int memcmp(const void* left, const void* right, size_t size) noexcept {
  for (size_t i = 0; i < size; i++)
    if (int difference = static_cast<const uint8_t*>(left)[i] - static_cast<const uint8_t*>(right)[i])
      return difference;
  return 0;
}

[[clang::no_builtin]] void* memchr(const void* bytes, int value, size_t size) noexcept {
  for (auto* at = static_cast<const uint8_t*>(bytes); size--; at++)
    if (*at == static_cast<uint8_t>(value)) return const_cast<uint8_t*>(at);
  return nullptr;
}

// std::find calls this for 32-bit integers.
[[clang::no_builtin]] wchar_t* wmemchr(const wchar_t* at, wchar_t value, size_t size) noexcept {
  for (; size--; at++)
    if (*at == value) return const_cast<wchar_t*>(at);
  return nullptr;
}

// 128-bit shifts and products, for long histories and hashes.
__uint128_t __ashlti3(__uint128_t value, int by) {
  uint64_t low = value, high = value >> 64;
  if (by >= 64) return __uint128_t{low << (by - 64)} << 64;
  return by ? __uint128_t{high << by | low >> (64 - by)} << 64 | low << by : value;
}

__uint128_t __lshrti3(__uint128_t value, int by) {
  uint64_t low = value, high = value >> 64;
  if (by >= 64) return high >> (by - 64);
  return by ? __uint128_t{high >> by} << 64 | (low >> by | high << (64 - by)) : value;
}

__uint128_t __multi3(__uint128_t left, __uint128_t right) {
  uint64_t a = left, b = right, a0 = uint32_t(a), a1 = a >> 32, b0 = uint32_t(b), b1 = b >> 32;
  uint64_t first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + uint32_t(first);
  uint64_t high = a1 * b1 + (first >> 32) + (second >> 32) + a * uint64_t(right >> 64) + b * uint64_t(left >> 64);
  return __uint128_t{high} << 64 | a * b;
}
}
