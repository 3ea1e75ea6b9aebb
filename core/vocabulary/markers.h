/* What chat models write around their turns, their hidden reasoning and their tool calls. The
 * spellings are those of the models' chat templates. */
#pragma once

#include "base.h"

typedef struct {
  const char *open, *close; /* With no `close`, a tool call lasts to the end of the turn. */
} fm_markers;

/* Each list ends with NULL. */
extern const fm_markers fm_reasoning_markers[], fm_tool_markers[];
extern const char *const fm_turn_openers[];

static inline bool fm_ends_with(const char *text, size_t length, const char *marker) {
  size_t own = strlen(marker);
  return own && own <= length && memcmp(text + length - own, marker, own) == 0;
}

static inline bool fm_is_blank(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
