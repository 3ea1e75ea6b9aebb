#include "completion.h"
#include "allocate.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_COMPLETION "the answer is no chat completion; check the address"

typedef struct {
  FILE *text;
  bool has_choice, is_finished;
  char *problem;
} reading;

static const char *message_of(const json_t *object) {
  const json_t *error = json_object_get(object, "error");
  if (json_is_string(error)) return json_string_value(error);
  const char *message = json_string_value(json_object_get(error ? error : object, "message"));
  return message ? message : "";
}

char *completion_error(const char *body) {
  json_t *object = json_loads(body, 0, NULL);
  char *message = formatted("%s", message_of(object));
  json_decref(object);
  return message;
}

static void add_text(reading *self, const json_t *string) {
  const char *text = json_string_value(string);
  for (size_t i = 0; i < json_string_length(string); i++)
    if (text[i]) fputc(text[i], self->text);
}

static void add_choice(reading *self, const json_t *choice) {
  const json_t *message = json_object_get(choice, "delta");
  if (!json_is_object(message)) message = json_object_get(choice, "message");
  self->has_choice |= json_is_object(message);
  self->is_finished |= json_is_string(json_object_get(choice, "finish_reason"));
  const json_t *content = json_object_get(message, "content");
  add_text(self, content);
  for (size_t i = 0; i < json_array_size(content); i++)
    add_text(self, json_object_get(json_array_get(content, i), "text"));
}

static void add_object(reading *self, const char *json) {
  json_t *object = json_loads(json, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
  const json_t *error = json_object_get(object, "error");
  if (!object) {
    self->problem = formatted(NO_COMPLETION);
  } else if (error && !json_is_null(error)) {
    self->problem = formatted("the server gave up: %s", message_of(object));
  } else {
    add_choice(self, json_array_get(json_object_get(object, "choices"), 0));
  }
  json_decref(object);
}

/* An event is its "data:" lines, up to a blank one. They are joined in place, behind the cursor. */
static void add_events(reading *self, char *body) {
  size_t used = 0;
  for (char *line = body; line && !self->problem;) {
    size_t length = strcspn(line, "\r\n");
    char *next = *line ? line + length + (line[length] != 0) : NULL;
    if (line[length] == '\r' && next && *next == '\n') next++;
    if (strncmp(line, "data:", 5) == 0) {
      size_t name = 5 + (line[5] == ' ');
      memmove(body + used, line + name, length - name);
      used += length - name;
    } else if (!length && used) {
      body[used] = '\0';
      used = 0;
      if (strcmp(body, "[DONE]") == 0) {
        self->is_finished = true;
        return;
      }
      add_object(self, body);
    }
    line = next;
  }
}

char *completion_text(char *body, char **problem) {
  char *text;
  size_t length;
  reading self = {.text = must_have(open_memstream(&text, &length))};
  /* A gateway may answer a request for a stream in one piece. */
  bool is_whole = body[strspn(body, " \t\r\n")] == '{';
  if (is_whole) {
    add_object(&self, body);
  } else {
    add_events(&self, body);
  }
  if (fclose(self.text) != 0) must_have(NULL);
  if (!self.problem && !self.has_choice) self.problem = formatted(NO_COMPLETION);
  if (!self.problem && !is_whole && !self.is_finished)
    self.problem = formatted("the stream broke off before the answer's end");
  if (!(*problem = self.problem)) return text;
  free(text);
  return NULL;
}
