/* The format's streams (docs/format.md), on the compression that the CPU uses. */
#pragma once

#include "block.cuh"

#define BLAKE3_WORD u32
#define BLAKE3_ROTATE(x, n) ((x) >> (n) | (x) << (32 - (n)))
#define BLAKE3_INLINE DEVICE
#define BLAKE3_UNROLL UNROLL
#include "blake3.h"

enum { GROUP = 256, OWN_WORDS = 1 << 24 };
enum Purpose { RACE_STREAM = 1, GREEN_STREAM };

struct Stream {
  u32 secret[8], message[16], length;
};

/* 64 bytes of a stream. */
struct Output {
  u32 halves[16];
  __device__ u64 word(int i) const { return halves[2 * i] | (u64)halves[2 * i + 1] << 32; }
  __device__ u32 byte(int i) const { return halves[i / 4] >> (i % 4 * 8) & 0xFF; }
};

DEVICE_CALL Output read_stream(const Stream &stream, u32 block) {
  Output out;
  blake3_compress(stream.secret, stream.message, stream.length, 1, &block, out.halves);
  return out;
}

/* Fills a stream in shared memory. Its context is the `width` tokens before `position`. */
template <class Tokens>
DEVICE void open_stream(Stream &stream, const u32 secret[8], Purpose purpose, u32 variant,
                        const Tokens &tokens, int position, int width) {
  const int i = thread();
  __syncthreads();
  if (i < 8) stream.secret[i] = secret[i];
  if (i < 14) stream.message[2 + i] = i < width ? (u32)tokens(position - width + i) : 0;
  if (i == 0) {
    stream.message[0] = purpose;
    stream.message[1] = variant;
    stream.length = 2 + width;
  }
  __syncthreads();
}
