#include "units/unicode.h"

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

size_t fm_char_write(uint32_t code, char out[4]) {
  size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t i = length - 1; i; i--, code >>= 6) out[i] = (char)(0x80 | (code & 0x3F));
  out[0] = (char)(length == 1 ? code : code | 0xF00U >> length);
  return length;
}

/* Only letters that common fonts draw alike. Greek alpha is not among them: honest English writes
 * it inside the names of proteins. */
enum { GREEK_BLOCK = 0x380, BEYOND_CYRILLIC = 0x530 };
/* clang-format off */
#define TWINS(TWIN)                                                                                \
  TWIN(CYRILLIC, 'A', 0x410) TWIN(CYRILLIC, 'B', 0x412) TWIN(CYRILLIC, 'C', 0x421)                 \
  TWIN(CYRILLIC, 'E', 0x415) TWIN(CYRILLIC, 'H', 0x41D) TWIN(CYRILLIC, 'I', 0x406)                 \
  TWIN(CYRILLIC, 'J', 0x408) TWIN(CYRILLIC, 'K', 0x41A) TWIN(CYRILLIC, 'M', 0x41C)                 \
  TWIN(CYRILLIC, 'O', 0x41E) TWIN(CYRILLIC, 'P', 0x420) TWIN(CYRILLIC, 'Q', 0x51A)                 \
  TWIN(CYRILLIC, 'T', 0x422) TWIN(CYRILLIC, 'W', 0x51C) TWIN(CYRILLIC, 'X', 0x425)                 \
  TWIN(CYRILLIC, 'Y', 0x4AE) TWIN(CYRILLIC, 'a', 0x430) TWIN(CYRILLIC, 'c', 0x441)                 \
  TWIN(CYRILLIC, 'd', 0x501) TWIN(CYRILLIC, 'e', 0x435) TWIN(CYRILLIC, 'h', 0x4BB)                 \
  TWIN(CYRILLIC, 'i', 0x456) TWIN(CYRILLIC, 'j', 0x458) TWIN(CYRILLIC, 'l', 0x4CF)                 \
  TWIN(CYRILLIC, 'o', 0x43E) TWIN(CYRILLIC, 'p', 0x440) TWIN(CYRILLIC, 'q', 0x51B)                 \
  TWIN(CYRILLIC, 's', 0x455) TWIN(CYRILLIC, 'w', 0x51D) TWIN(CYRILLIC, 'x', 0x445)                 \
  TWIN(CYRILLIC, 'y', 0x443) TWIN(GREEK, 'A', 0x391) TWIN(GREEK, 'B', 0x392)                       \
  TWIN(GREEK, 'E', 0x395) TWIN(GREEK, 'H', 0x397) TWIN(GREEK, 'I', 0x399)                          \
  TWIN(GREEK, 'K', 0x39A) TWIN(GREEK, 'M', 0x39C) TWIN(GREEK, 'N', 0x39D)                          \
  TWIN(GREEK, 'O', 0x39F) TWIN(GREEK, 'T', 0x3A4) TWIN(GREEK, 'X', 0x3A7)                          \
  TWIN(GREEK, 'Z', 0x396) TWIN(GREEK, 'c', 0x3F2) TWIN(GREEK, 'j', 0x3F3)                          \
  TWIN(GREEK, 'o', 0x3BF) TWIN(GREEK, 'v', 0x3BD)
/* clang-format on */

#define TO_LATIN(alphabet, latin, other) [(other) - GREEK_BLOCK] = (latin),
#define FROM_LATIN(alphabet, latin, other) [FM_##alphabet][latin] = (other),
static const uint8_t latin_twins[BEYOND_CYRILLIC - GREEK_BLOCK] = {TWINS(TO_LATIN)};
static const uint16_t other_twins[FM_ALPHABETS][128] = {TWINS(FROM_LATIN)};

static uint32_t latin_twin(uint32_t code) {
  if (code < 128) return code;
  if (code - GREEK_BLOCK < COUNT_OF(latin_twins)) return latin_twins[code - GREEK_BLOCK];
  if (fm_alphabet_of(code) != FM_STYLED_LATIN) return 0;
  if (code < 0x10000) return code - 0xFF21 + 'A';
  uint32_t letter = (code - 0x1D400) % 52;
  return letter < 26 ? 'A' + letter : 'a' + letter - 26;
}

uint32_t fm_twin_in(fm_alphabet alphabet, uint32_t code) {
  return alphabet == FM_LATIN ? latin_twin(code) : other_twins[alphabet][latin_twin(code)];
}

bool fm_is_default_ignorable(uint32_t code) {
  static const range ranges[] = {
      {0xAD, 0xAD},       {0x34F, 0x34F},    {0x61C, 0x61C},   {0x115F, 0x1160}, {0x17B4, 0x17B5},
      {0x180B, 0x180F},   {0x200B, 0x200F},  {0x202A, 0x202E}, {0x2060, 0x206F}, {0x3164, 0x3164},
      {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF},  {0xFFA0, 0xFFA0}, {0xFFF0, 0xFFF8}, {0x1BCA0, 0x1BCA3},
      {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF}};
  return is_within(code, ranges, COUNT_OF(ranges));
}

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

bool fm_is_odd_space(uint32_t code) {
  return code == 0xA0 || code - 0x2000 <= 0xA || code == 0x202F || code == 0x205F;
}

const char *fm_typed_form(uint32_t code) {
  static const char *const ligatures[] = {"ff", "fi", "fl", "ffi", "ffl"};
  if (code == 0x2018 || code == 0x2019) return "'";
  if (code == 0x201C || code == 0x201D) return "\"";
  if (code == 0x2010 || code == 0x2011) return "-";
  if (code == 0x2026) return "...";
  return code - 0xFB00 < COUNT_OF(ligatures) ? ligatures[code - 0xFB00] : NULL;
}
