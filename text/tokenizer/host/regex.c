/* Split patterns for the encoder, by PCRE2. */
#include <bpe/split.h>

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct regex_memory {
  pcre2_match_data *match;
  pcre2_match_context *limits;
  pcre2_jit_stack *stack;
  size_t stack_size;
};

/* A repeated group takes some of the JIT's stack for each round. */
enum { USUAL_STACK = 32 << 10, STACK_GROWTH = 8, LARGEST_STACK = 1 << 30 };

/* From what follows "(?". */
static bool is_plain_group(const char *kind) {
  return *kind == '<' ? kind[1] == '=' || kind[1] == '!' : *kind && strchr(":=!>", *kind);
}

/* Rewrites a pattern for PCRE2. Returns NULL, or the start of a construct that the two engines
 * could read differently. `out` has room for 16 bytes for each one of the pattern. */
static const char *translate(const char *pattern, char *out) {
  bool in_class = false;
  for (const char *at = pattern; *at; at++) {
    if (*at == '\\') {
      if (at[1] == 's' || at[1] == 'S') {
        /* PCRE2's own \s includes U+180E. */
        out = stpcpy(out, *++at == 's' ? "\\p{White_Space}" : "\\P{White_Space}");
        continue;
      }
      if (at[1] == 'p' || at[1] == 'P') {
        /* General categories only: the engines disagree on what a script holds. */
        size_t name = strcspn(at, "}");
        if (at[2] != '{' || !at[name] || name > 5 || !strchr("LMNPSZC", at[3])) return at;
        memcpy(out, at, name + 1);
        out += name + 1;
        at += name;
        continue;
      }
      if (!at[1] || !strchr("dDfnrt !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", at[1])) return at;
      *out++ = *at++;
    } else if (in_class) {
      if (*at == '[' || (*at == '&' && at[1] == '&')) return at;
      in_class = *at != ']';
    } else if (*at == '[') {
      if (at[1 + (at[1] == '^')] == ']') return at;
      in_class = true;
    } else if (!strncmp(at, PATTERN_CONTRACTION, strlen(PATTERN_CONTRACTION))) {
      out = stpcpy(out, PATTERN_CONTRACTION);
      at += strlen(PATTERN_CONTRACTION) - 1;
      continue;
    } else if (*at == '$') {
      out = stpcpy(out, "(?=\\n|\\z)");
      continue;
    } else if (*at == '^' || (*at == '{' && at[1] == ',') ||
               (*at == '}' && (at[1] == '+' || at[1] == '?')) ||
               (*at == '(' && (at[1] == '*' || (at[1] == '?' && !is_plain_group(at + 2))))) {
      return at;
    }
    *out++ = *at;
  }
  *out = 0;
  return NULL;
}

regex *regex_compile(const char *pattern, UNUSED bool is_ours, char *error) {
  char *translated = malloc(16 * strlen(pattern) + 8);
  if (!translated) {
    set_message(error, OUT_OF_MEMORY);
    return NULL;
  }
  const char *doubtful = translate(pattern, stpcpy(translated, "(*LF)"));
  int cause;
  PCRE2_SIZE offset;
  pcre2_code *code = doubtful ? NULL
                              : pcre2_compile((PCRE2_SPTR)translated, PCRE2_ZERO_TERMINATED,
                                              PCRE2_UTF | PCRE2_UCP, &cause, &offset, NULL);
  free(translated);
  uint32_t shortest = 0;
  if (code) pcre2_pattern_info(code, PCRE2_INFO_MINLENGTH, &shortest);
  if (shortest) {
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* Without it, matching is only slower. */
    return (regex *)code;
  }
  pcre2_code_free(code);
  if (doubtful)
    set_message(error, "'%.12s' in the split pattern '%.400s'" NOT_SUPPORTED, doubtful, pattern);
  else
    set_message(error, "the split pattern '%.400s'" NOT_SUPPORTED, pattern);
  return NULL;
}

void regex_free(regex *self) { pcre2_code_free((pcre2_code *)self); }

static regex_memory *memory_new(void) {
  regex_memory *memory = malloc(sizeof *memory);
  if (!memory) return NULL;
  *memory = (regex_memory){.match = pcre2_match_data_create(1, NULL),
                           .limits = pcre2_match_context_create(NULL),
                           .stack_size = USUAL_STACK};
  if (memory->match && memory->limits) return memory;
  regex_memory_free(memory);
  return NULL;
}

void regex_memory_free(regex_memory *memory) {
  if (!memory) return;
  pcre2_match_data_free(memory->match);
  pcre2_match_context_free(memory->limits);
  pcre2_jit_stack_free(memory->stack);
  free(memory);
}

static bool grow_stack(regex_memory *memory) {
  size_t size = memory->stack_size * STACK_GROWTH;
  pcre2_jit_stack *stack =
      size <= LARGEST_STACK ? pcre2_jit_stack_create(USUAL_STACK, size, NULL) : NULL;
  if (!stack) return false;
  pcre2_jit_stack_assign(memory->limits, NULL, stack);
  pcre2_jit_stack_free(memory->stack);
  memory->stack = stack;
  memory->stack_size = size;
  return true;
}

size_t regex_split(const regex *self, regex_memory **memory, slice text, uint32_t *cuts) {
  if (!*memory && !(*memory = memory_new())) return 0;
  regex_memory *context = *memory;
  /* Enough to back out of the longest run several times, but not to search without end. */
  pcre2_set_match_limit(context->limits, (uint32_t)lesser(10000000 + 16 * text.length, UINT32_MAX));
  const PCRE2_SIZE *span = pcre2_get_ovector_pointer(context->match);
  size_t count = 0;
  while (count + 2 <= WORD_BATCH && cuts[count] < text.length) {
    int status = pcre2_match((const pcre2_code *)self, text.bytes, text.length, cuts[count],
                             PCRE2_NO_UTF_CHECK, context->match, context->limits);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT && grow_stack(context)) continue;
    if (status == PCRE2_ERROR_NOMATCH) {
      cuts[++count] = (uint32_t)text.length;
      break;
    }
    if (status < 0 || span[1] <= span[0]) return 0;
    if (span[0] > cuts[count]) cuts[++count] = (uint32_t)span[0];
    cuts[++count] = (uint32_t)span[1];
  }
  return count;
}
