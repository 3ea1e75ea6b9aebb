/* One block of threads draws from one row. Every thread gets the result of every reduction, so all
 * of them take the same branches and meet at the same barriers. NVRTC has no system headers. */
#pragma once

typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64;

#define DEVICE static __device__ __forceinline__
#define DEVICE_CALL static __device__ __noinline__
#define UNROLL _Pragma("unroll")
#define ALL_LANES 0xFFFFFFFFU
#define INFINITE __uint_as_float(0x7F800000U)
#define LEAST_FINITE __uint_as_float(0xFF7FFFFFU)

enum { LANES = 32, WARPS = THREADS / LANES };

DEVICE int thread() { return (int)threadIdx.x; }
DEVICE int lane() { return thread() % LANES; }
DEVICE int warp() { return thread() / LANES; }

DEVICE float next_above(float value) { return nextafterf(value, INFINITE); }
DEVICE float next_below(float value) { return nextafterf(value, -INFINITE); }

template <class Value, class Join> DEVICE Value over_warp(Value value, Join join) {
  UNROLL for (int distance = LANES / 2; distance; distance /= 2) {
    u32 words[sizeof value / 4];
    memcpy(words, &value, sizeof value);
    UNROLL for (u32 &word : words) word = __shfl_xor_sync(ALL_LANES, word, distance);
    Value other;
    memcpy(&other, words, sizeof other);
    value = join(value, other);
  }
  return value;
}

/* It is also a barrier: what any thread wrote before it, all can read after it. */
template <class Value, class Join> DEVICE Value over_block(Value value, Join join) {
  __shared__ Value parts[WARPS];
  value = over_warp(value, join);
  if (lane() == 0) parts[warp()] = value;
  __syncthreads();
  value = parts[0];
  for (int part = 1; part < WARPS; part++) value = join(value, parts[part]);
  __syncthreads();
  return value;
}

/* True in the last of `expected` blocks to come, which can then read what the others wrote. It
 * leaves `arrivals` at 0 for the next launch. */
DEVICE bool arrives_last(int &arrivals, int expected) {
  __shared__ bool is_last;
  __threadfence();
  __syncthreads();
  if (thread() == 0) {
    is_last = atomicAdd(&arrivals, 1) == expected - 1;
    if (is_last) arrivals = 0;
    __threadfence();
  }
  __syncthreads();
  return is_last;
}

struct Greater {
  template <class Value> __device__ Value operator()(Value a, Value b) const {
    return a > b ? a : b;
  }
};

struct Lesser {
  template <class Value> __device__ Value operator()(Value a, Value b) const {
    return a < b ? a : b;
  }
};
