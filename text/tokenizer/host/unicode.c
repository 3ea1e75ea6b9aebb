/* Normalization data for the encoder, by utf8proc, which needs no opening and cannot fail. */
#include <bpe/host.h>

#include <utf8proc.h>

normal_forms *normal_forms_open(void) { return NULL; }
bool normal_forms_close(UNUSED normal_forms *self) { return true; }

size_t normal_decompose(UNUSED normal_forms *self, uint32_t code, uint32_t parts[MOST_PARTS]) {
  ptrdiff_t count = utf8proc_decompose_char((int32_t)code, (int32_t *)parts, MOST_PARTS,
                                            UTF8PROC_DECOMPOSE, NULL);
  return count < 0 ? 0 : (size_t)count;
}

uint32_t normal_combining_class(UNUSED normal_forms *self, uint32_t code) {
  return (uint32_t)utf8proc_get_property((int32_t)code)->combining_class;
}

uint32_t normal_compose(UNUSED normal_forms *self, uint32_t starter, uint32_t next) {
  int32_t pair[2] = {(int32_t)starter, (int32_t)next};
  /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): these are flags. */
  ptrdiff_t count = utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  return count == 1 ? (uint32_t)pair[0] : 0;
}
