/* BLAKE3's compression of a one-block keyed message, which is all that a stream needs.
 *
 * Define BLAKE3_WORD as uint32_t or a vector of them, and BLAKE3_ROTATE to turn one right, then
 * include this. It needs no header, so that it compiles for any device. */

#ifndef BLAKE3_SETTLE
#define BLAKE3_SETTLE(word) (void)(word)
#endif
#ifndef BLAKE3_INLINE /* CUDA spells these two its own way. */
#define BLAKE3_INLINE static inline __attribute__((always_inline))
#define BLAKE3_UNROLL _Pragma("GCC unroll 16")
#endif

/* `b` is the last to be ready, so it must be added last. Settling keeps the steps in this order. */
#define BLAKE3_HALF_MIX(word, first_turn, second_turn)                                             \
  a += (word);                                                                                     \
  BLAKE3_SETTLE(a);                                                                                \
  a += b;                                                                                          \
  d = BLAKE3_ROTATE(d ^ a, first_turn);                                                            \
  BLAKE3_SETTLE(d);                                                                                \
  c += d;                                                                                          \
  b = BLAKE3_ROTATE(b ^ c, second_turn);                                                           \
  BLAKE3_SETTLE(b)

/* Mixes one column of the state, or with `slant` 1 one diagonal. */
BLAKE3_INLINE void blake3_mix(BLAKE3_WORD v[16], int column, int slant, BLAKE3_WORD x,
                              BLAKE3_WORD y) {
  const int second = 4 + (column + slant) % 4, third = 8 + (column + 2 * slant) % 4,
            fourth = 12 + (column + 3 * slant) % 4;
  BLAKE3_WORD a = v[column], b = v[second], c = v[third], d = v[fourth];
  BLAKE3_HALF_MIX(x, 16, 12);
  BLAKE3_HALF_MIX(y, 8, 7);
  v[column] = a;
  v[second] = b;
  v[third] = c;
  v[fourth] = d;
}

/* Writes 64 bytes of output for each of one or two ways, whose messages are `length` words and then
 * zeros. One compression is a long chain of dependent steps, so two take little longer. */
BLAKE3_INLINE void blake3_compress_each(const BLAKE3_WORD *const *keys,
                                        const BLAKE3_WORD *const *messages, unsigned length,
                                        int ways, const BLAKE3_WORD *counters, BLAKE3_WORD *out) {
  enum { CHUNK_START = 1, CHUNK_END = 2, ROOT = 8, KEYED_HASH = 16 };
  static const unsigned char schedule[7][16] = {
      {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
      {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8},
      {3, 4, 10, 12, 13, 2, 7, 14, 6, 5, 9, 0, 11, 15, 8, 1},
      {10, 7, 12, 9, 14, 3, 13, 15, 4, 0, 11, 2, 5, 8, 1, 6},
      {12, 13, 9, 11, 15, 10, 14, 8, 7, 2, 5, 3, 0, 1, 6, 4},
      {9, 14, 11, 5, 8, 12, 15, 1, 13, 3, 0, 10, 2, 6, 4, 7},
      {11, 15, 5, 0, 1, 9, 8, 6, 14, 10, 2, 12, 3, 4, 7, 13}};
  const BLAKE3_WORD zero = {0};
  BLAKE3_WORD states[2][16];
  BLAKE3_UNROLL for (int way = 0; way < ways; way++) {
    BLAKE3_WORD *v = states[way];
    BLAKE3_UNROLL for (int i = 0; i < 8; i++) v[i] = keys[way][i];
    v[8] = zero + 0x6A09E667U;
    v[9] = zero + 0xBB67AE85U;
    v[10] = zero + 0x3C6EF372U;
    v[11] = zero + 0xA54FF53AU;
    v[12] = counters[way];
    v[13] = zero;
    v[14] = zero + 4 * length;
    v[15] = zero + (unsigned)(CHUNK_START | CHUNK_END | ROOT | KEYED_HASH);
  }
  BLAKE3_UNROLL for (int half = 0; half < 14; half++) {
    const unsigned char *order = schedule[half / 2] + half % 2 * 8;
    BLAKE3_UNROLL for (int way = 0; way < ways; way++) {
      BLAKE3_UNROLL for (int i = 0; i < 4; i++) blake3_mix(states[way], i, half % 2, messages[way][order[2 * i]], messages[way][order[2 * i + 1]]);
    }
  }
  BLAKE3_UNROLL for (int way = 0; way < ways; way++) {
    BLAKE3_UNROLL for (int i = 0; i < 8; i++) {
      out[16 * way + i] = states[way][i] ^ states[way][i + 8];
      out[16 * way + i + 8] = states[way][i + 8] ^ keys[way][i];
    }
  }
}

/* The same, at one or two counters of one stream. */
BLAKE3_INLINE void blake3_compress(const BLAKE3_WORD key[8], const BLAKE3_WORD message[16],
                                   unsigned length, int ways, const BLAKE3_WORD *counters,
                                   BLAKE3_WORD *out) {
  const BLAKE3_WORD *const keys[2] = {key, key}, *const messages[2] = {message, message};
  blake3_compress_each(keys, messages, length, ways, counters, out);
}
