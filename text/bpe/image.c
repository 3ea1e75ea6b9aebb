/* An image is the struct, then each table that it points to, then a checksum. */
#include "image.h"
#include "model.h"

enum { TABLE_COUNT = 8 + STAGE_COUNT, ALIGNMENT = 64 };

typedef struct {
  const void *pointer; /* The address of the struct's pointer to it. */
  size_t size;
} table;

typedef struct {
  table each[TABLE_COUNT];
} table_list;

#define TABLE(pointer, count) {&(pointer), (count) * sizeof *(pointer)}
#define ARRAY_TABLE(array) TABLE((array).items, (array).count)

static table_list tables_of(const tokenizer *self) {
  const vocabulary *tokens = &self->tokens;
  return (table_list){{
      ARRAY_TABLE(self->stages[STAGE_RAW].added.nodes),
      ARRAY_TABLE(self->stages[STAGE_NORMALIZED].added.nodes),
      ARRAY_TABLE(tokens->letters),
      ARRAY_TABLE(tokens->spellings),
      ARRAY_TABLE(tokens->merged),
      TABLE(tokens->by_spelling, tokens->spelling_mask + 1),
      TABLE(tokens->pairs.buckets, tokens->pairs.bucket_count),
      TABLE(tokens->pairs.slots, tokens->pairs.slot_count),
      TABLE(tokens->lengths, tokens->spellings.count),
      TABLE(tokens->character_tokens, tokens->byte_level ? 0 : CODE_LIMIT),
  }};
}

static size_t padding_after(size_t size) { return -size % ALIGNMENT; }

/* In lanes, since one chain of products would take longer than reading the image. */
static uint64_t long_hash(slice contents) {
  enum { LANES = 8, STEP = 2 * LANES * sizeof(uint64_t) };
  uint64_t lanes[LANES] = {0}, words[2 * LANES];
  size_t at = 0;
  for (; at + STEP <= contents.length; at += STEP) {
    memcpy(words, contents.bytes + at, STEP);
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++) lanes[i] = mix(lanes[i] ^ words[2 * i], words[2 * i + 1]);
  }
  return mix(slice_hash((slice){(const uint8_t *)lanes, sizeof lanes}),
             slice_hash(slice_between(contents, at, contents.length)));
}

/* SOURCES_HASH, which the build defines, changes with any file in this folder. */
uint64_t image_stamp(slice origin) {
  return mix(slice_hash(origin), mix(slice_hash(slice_of(SOURCES_HASH)), sizeof(tokenizer)));
}

static uint64_t checksum(slice contents, slice origin) {
  return mix(long_hash(contents), image_stamp(origin));
}

static bool append_padded(byte_array *image, const void *bytes, size_t size) {
  static const uint8_t zeros[ALIGNMENT];
  return append(image, (slice){bytes, size}) && append(image, (slice){zeros, padding_after(size)});
}

bool image_make(const tokenizer *source, slice origin, byte_array *image) {
  for (size_t i = 0; i < source->splitter.count; i++)
    if (source->splitter.steps[i].pattern) return false;
  table_list tables = tables_of(source);
  if (!append_padded(image, source, sizeof *source)) return false;
  for (size_t i = 0; i < TABLE_COUNT; i++) {
    const void *items;
    memcpy(&items, tables.each[i].pointer, sizeof items);
    if (!append_padded(image, items, tables.each[i].size)) return false;
  }
  uint64_t sum = checksum(slice_of_array(image), origin);
  return append(image, (slice){(const uint8_t *)&sum, sizeof sum});
}

bool image_is_sound(slice image, slice origin) {
  uint64_t sum;
  if (image.length < sizeof(tokenizer) + sizeof sum) return false;
  memcpy(&sum, image.bytes + image.length - sizeof sum, sizeof sum);
  return sum == checksum((slice){image.bytes, image.length - sizeof sum}, origin);
}

tokenizer *image_open(void *image, size_t size) {
  uint8_t *bytes = image;
  tokenizer *self = image;
  table_list tables = tables_of(self);
  bytes += sizeof *self + padding_after(sizeof *self);
  for (size_t i = 0; i < TABLE_COUNT; i++) {
    void *items = tables.each[i].size ? bytes : NULL;
    memcpy((void *)tables.each[i].pointer, &items, sizeof items);
    bytes += tables.each[i].size + padding_after(tables.each[i].size);
  }
  self->image_size = size;
  unicode_prepare();
  return self;
}
