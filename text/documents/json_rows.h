/* Finds the texts in one JSON value: `text`, `ids`, an assistant's messages, or what --field says.
 */
#pragma once

#include "input.h"

typedef struct {
  input *in;
  const json_tree *tree;
  byte_buffer place; /* The row's, and then the path to the value in hand. */
  size_t row_length;
  const json_value *prompt;
  size_t texts, messages; /* Found so far. */
} json_search;

/* Delivers all that the parsed row holds, or else an error or a skip. With `long_cells`, its texts
 * are its long strings, whatever their names. */
void json_row_deliver(input *in, const char *place, bool long_cells);

/* Adds a member's name, or else the index, to the place. Returns the length to cut it back to. */
size_t json_search_enter(json_search *self, const json_value *parent, const json_value *child,
                         size_t index);
void json_search_deliver(json_search *self, const char *text, size_t length);
/* chat.c: delivers each assistant's message that lies anywhere within the value. */
void chat_search(json_search *self, const json_value *value);
