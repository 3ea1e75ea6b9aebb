#include "units/invisibles.h"

typedef struct {
  uint32_t first, last;
} range;

static bool is_within(uint32_t code, const range *ranges, size_t count) {
  for (size_t i = 0; i < count && ranges[i].first <= code; i++)
    if (code <= ranges[i].last) return true;
  return false;
}

/* The ranges go in order. */
#define WITHIN(code, ...)                                                                          \
  is_within(code, (const range[]){__VA_ARGS__}, COUNT_OF(((const range[]){__VA_ARGS__})))

static bool runs_right_to_left(uint32_t code) {
  return WITHIN(code, {0x590, 0x8FF}, {0xFB1D, 0xFDFF}, {0xFE70, 0xFEFC});
}

/* Thai, Lao, Tibetan, Myanmar and Khmer. */
static bool writes_no_spaces(uint32_t code) {
  return WITHIN(code, {0xE00, 0x109F}, {0x1780, 0x17FF});
}

bool fm_script_uses(uint32_t invisible, uint32_t before, uint32_t after) {
  if (invisible == 0x200B) return writes_no_spaces(before) || writes_no_spaces(after);
  if (invisible == 0x200C || invisible == 0x200D)
    return WITHIN(before, {0x600, 0xDFF}, {0x1000, 0x109F}, {0x1780, 0x18AF});
  if (WITHIN(invisible, {0x61C, 0x61C}, {0x200E, 0x200F}, {0x202A, 0x202E}, {0x2066, 0x2069}))
    return runs_right_to_left(before) || runs_right_to_left(after);
  return WITHIN(invisible, {0x180B, 0x180F}) && WITHIN(before, {0x1800, 0x18AF});
}

static bool is_pictograph(uint32_t code) {
  return WITHIN(code, {0xA9, 0xA9}, {0xAE, 0xAE}, {0x203C, 0x203C}, {0x2049, 0x2049},
                {0x2122, 0x2BFF}, {0x3030, 0x303D}, {0x3297, 0x3299}, {0x1F000, 0x1FAFF});
}

bool fm_glyph_uses(uint32_t invisible, uint32_t before, uint32_t after) {
  const uint32_t joiner = 0x200D, emoji_style = 0xFE0F, keycap = 0x20E3, flag = 0x1F3F4;
  if (invisible == joiner)
    return (is_pictograph(before) || before == emoji_style) && is_pictograph(after);
  if (WITHIN(invisible, {0xFE00, 0xFE0F}, {0xE0100, 0xE01EF}))
    return is_pictograph(before) || after == keycap ||
           WITHIN(before, {0x3400, 0x9FFF}, {0x20000, 0x3FFFF});
  return WITHIN(invisible, {0xE0020, 0xE007F}) &&
         (before == flag || WITHIN(before, {0xE0020, 0xE007E}));
}
