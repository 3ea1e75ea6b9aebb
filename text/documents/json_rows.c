#include "json_rows.h"
#include "cells.h"
#include "common.h"

#include <stdio.h>

enum { LONGEST_PLACE = 200 };

size_t json_search_enter(json_search *self, const json_value *parent, const json_value *child,
                         size_t index) {
  size_t length = self->place.length;
  /* Each text gets a copy of the place, so a deep row could multiply its size. */
  if (length > LONGEST_PLACE) return length;
  if (length == self->row_length) buffer_add(&self->place, ":", 1);
  if (parent->kind == VALUE_LIST) {
    char written[32];
    snprintf(written, sizeof written, "[%zu]", index + parent->id_count);
    buffer_add_string(&self->place, written);
  } else {
    if (length > self->row_length) buffer_add(&self->place, ".", 1);
    buffer_add(&self->place, child->name, strnlen(child->name, least(child->name_length, 100)));
  }
  return length;
}

void json_search_deliver(json_search *self, const char *text, size_t length) {
  const json_value *prompt = self->prompt;
  self->texts++;
  deliver_text(self->in, buffer_string(&self->place), text, length, prompt ? prompt->text : NULL,
               prompt ? prompt->length : 0);
}

#define REFUSE(self, ...)                                                                          \
  ((self)->texts++, deliver_error((self)->in, buffer_string(&(self)->place), __VA_ARGS__))

static void deliver_ids(json_search *self, const json_value *list) {
  if (list->size > 1) {
    REFUSE(self, "id number %u is not a whole number from 0 to %d", list->id_count + 1,
           FLIPMARK_TOKEN_LIMIT - 1);
    return;
  }
  document_item item = {.kind = ITEM_IDS, .length = list->id_count};
  const json_value *prompt = self->prompt;
  if (!prompt || !prompt->length || (item.prompt = text_copy(prompt->text, prompt->length)))
    item.ids = text_copy(item.length ? self->tree->ids + list->first_id : NULL,
                         item.length * sizeof *item.ids);
  self->texts++;
  deliver(self->in, buffer_string(&self->place), item);
}

static void deliver_value(json_search *self, const json_value *value, const char *name) {
  size_t before = self->texts + self->messages;
  if (value->kind == VALUE_STRING)
    json_search_deliver(self, value->text, value->length);
  else if (!value->id_count)
    chat_search(self, value);
  if (self->texts + self->messages > before) return;
  if (value->kind == VALUE_LIST &&
      (value->size == 1 || value->id_count || value[1].kind != VALUE_STRING))
    deliver_ids(self, value);
  else if (value->kind == VALUE_LIST)
    REFUSE(self, "'%s' is an array of strings; to test each, give --field '%s[]'", name, name);
  else
    REFUSE(self, "'%s' is neither a string nor an array of ids", name);
}

/* Follows the rest of a path such as a.b[].c. `[]` and `*` take every element or member. Only a
 * path that fans out is added to the place. */
static void follow(json_search *self, const json_value *value, const char *path, bool fans_out) {
  path += *path == '.';
  if (!*path) {
    if (value->kind != VALUE_NULL || !fans_out)
      deliver_value(self, value, self->in->job->options->field);
    return;
  }
  bool is_index = *path == '[';
  size_t length = is_index ? strcspn(path, "]") : strcspn(path, ".["), index = 0;
  bool takes_all = length == 1 && (is_index || *path == '*');
  size_t wanted = is_index ? strtoul(path + 1, NULL, 10) : 0;
  FOR_EACH_CHILD(child, value) {
    if (takes_all || (is_index ? value->kind == VALUE_LIST && index + value->id_count == wanted
                               : json_is_named(child, path, length))) {
      size_t outer = fans_out ? json_search_enter(self, value, child, index) : self->place.length;
      follow(self, child, path + length + (path[length] == ']'), fans_out);
      buffer_cut(&self->place, outer);
    }
    index++;
  }
}

/* NULL if there is none. If there are two, that is the row's error. */
static const json_value *only_member(json_search *self, const json_value *row, const char *name) {
  const json_value *found = json_member(row, name);
  if (!found) return NULL;
  for (const json_value *next = found + found->size; next < row + row->size; next += next->size) {
    if (!json_is_named(next, found->name, found->name_length)) continue;
    REFUSE(self, "the row has '%s' twice; keep one", name);
    return NULL;
  }
  return found;
}

static void search_field(json_search *self, const json_value *row, const char *field) {
  size_t before = self->texts;
  const json_value *member = only_member(self, row, field);
  if (member) deliver_value(self, member, field);
  if (member || self->texts > before) return;
  /* A file's outermost array has been split into rows already. */
  const char *path = field + (*field == '.');
  if (starts_with(path, "[]") && row->kind != VALUE_LIST) path += 2;
  follow(self, row, path, strstr(path, "[]") || strchr(path, '*'));
}

/* `text` comes first, since `ids` may be a database's. */
static void search_usual_members(json_search *self, const json_value *row) {
  size_t before = self->texts + self->messages;
  const json_value *text = only_member(self, row, "text"), *ids = NULL;
  if (text && (text->kind == VALUE_STRING || text->kind == VALUE_LIST))
    deliver_value(self, text, "text");
  if (self->texts + self->messages == before) chat_search(self, row);
  if (self->texts + self->messages == before) ids = only_member(self, row, "ids");
  if (self->texts + self->messages > before) return;
  if (ids && ids->kind == VALUE_LIST)
    deliver_ids(self, ids);
  else if (text)
    deliver_value(self, text, "text");
}

static void search_long_cells(json_search *self, const json_value *row) {
  FOR_EACH_CHILD(cell, row) {
    size_t outer = json_search_enter(self, row, cell, 0);
    if (cell->kind != VALUE_STRING)
      chat_search(self, cell);
    else if (cell->length >= LONG_CELL && cell != self->prompt)
      json_search_deliver(self, cell->text, cell->length);
    buffer_cut(&self->place, outer);
  }
}

static void search_row(json_search *self, const json_value *row, bool long_cells) {
  const document_options *options = self->in->job->options;
  const char *field = options->field;
  bool has_prompt = options->with_prompts && !(field && is_among(field, "prompt"));
  const json_value *prompt = has_prompt ? json_member(row, "prompt") : NULL;
  self->prompt = prompt && prompt->kind == VALUE_STRING ? prompt : NULL;
  size_t texts = self->texts, messages = self->messages;
  if (prompt && !self->prompt && prompt->kind != VALUE_NULL)
    REFUSE(self, "'prompt' is not a string; make it one, or null");
  else if (field)
    search_field(self, row, field);
  else if (long_cells)
    search_long_cells(self, row);
  else
    search_usual_members(self, row);
  if (self->texts > texts) return;

  const char *place = buffer_string(&self->place);
  if (self->messages > messages)
    deliver_skip(self->in, place, "no assistant's text is in it");
  else if (long_cells && !field)
    deliver_skip(self->in, place, "its cells hold under %d bytes", LONG_CELL);
  else if (row->kind != VALUE_OBJECT)
    REFUSE(self,
           "the row is not a JSON object; write one on each line, or read the file whole with "
           "--format text");
  else
    REFUSE(self,
           "the row has no '%s'%s; name the right member with --field, as in a.b[].c, or read the "
           "file whole with --format text",
           field ? field : "text", field ? "" : ", no array of 'ids' and no chat");
}

void json_row_deliver(input *in, const char *place, bool long_cells) {
  json_search search = {.in = in, .tree = in->job->json};
  const json_value *row = search.tree->values;
  buffer_add_string(&search.place, place);
  /* In an array's element the path goes on: ":[3].messages[1]". */
  search.row_length = strchr(place, '[') ? 0 : search.place.length;
  if (row->kind == VALUE_LIST && row->size > 1 && row[1].kind == VALUE_OBJECT &&
      !in->job->options->field) {
    size_t index = 0;
    FOR_EACH_CHILD(element, row) {
      size_t outer = json_search_enter(&search, row, element, index++);
      search_row(&search, element, long_cells);
      buffer_cut(&search.place, outer);
    }
  } else {
    search_row(&search, row, long_cells);
  }
  if (search.place.failed) deliver_fault(in, NO_MEMORY);
  buffer_free(&search.place);
}

static void keep_first(void *taker, document_item *item) {
  document_item *kept = taker;
  if (kept->source)
    document_item_free(item);
  else
    *kept = *item;
}

bool json_row_read(json_tree *tree, const char *line, size_t length, document_item *item) {
  static const document_options defaults;
  *item = (document_item){0};
  reading job = {.options = &defaults, .json = tree, .take = keep_first, .taker = item};
  input in = {.job = &job, .source = ""};
  job.outermost = &in;
  const char *fault = json_parse(tree, line, length);
  if (fault)
    deliver_fault(&in, fault);
  else
    json_row_deliver(&in, "", false);
  return item->source;
}
