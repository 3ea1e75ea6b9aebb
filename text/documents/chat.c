/* The shapes of chat logs: OpenAI's, Anthropic's and Gemini's requests and answers, ChatGPT's and
 * Claude's exports, and ShareGPT. In all, a message is an object that says who speaks. */
#include "json_rows.h"

static const char ASSISTANTS[] = "assistant gpt model bot ai chatgpt claude gemini bard chatbot";
static const char OTHERS[] = "user human system developer tool function prompter";

static const json_value *speaker_of(const json_value *message) {
  static const char *const names[] = {"role", "author", "sender", "from", "speaker", "type"};
  for (size_t i = 0; i < ELEMENTS(names); i++) {
    const json_value *who = json_member(message, names[i]);
    if (who && who->kind == VALUE_OBJECT) who = json_member(who, "role");
    if (json_is_among(who, ASSISTANTS) || json_is_among(who, OTHERS)) return who;
  }
  return NULL;
}

static bool is_hidden_part(const json_value *part) {
  const json_value *type = json_member(part, "type"), *thought = json_member(part, "thought");
  return (thought && thought->kind == VALUE_TRUE) ||
         json_is_among(type, "thinking reasoning tool_use tool_result");
}

/* Parts are joined with nothing, since citations cut an answer inside its sentences. */
static void gather_text(const json_value *content, byte_buffer *text) {
  static const char *const names[] = {"content", "parts", "text", "value", "message", "data"};
  size_t before = text->length;
  if (content->kind == VALUE_STRING) {
    buffer_add(text, content->text, content->length);
  } else if (content->kind == VALUE_LIST) {
    FOR_EACH_CHILD(part, content) gather_text(part, text);
  } else if (!is_hidden_part(content)) {
    for (size_t i = 0; i < ELEMENTS(names) && text->length == before; i++) {
      const json_value *inner = json_member(content, names[i]);
      bool is_picture = inner && inner->kind == VALUE_STRING && i == ELEMENTS(names) - 1;
      if (inner && !is_picture) gather_text(inner, text);
    }
  }
}

static void deliver_message(json_search *self, const json_value *message) {
  byte_buffer text = {0};
  gather_text(message, &text);
  if (text.failed)
    deliver_fault(self->in, NO_MEMORY);
  else if (text.length)
    json_search_deliver(self, text.bytes, text.length);
  buffer_free(&text);
}

/* An answer of the older API, in `choices`, has a text and no speaker. */
static bool is_completion(const json_value *parent, const json_value *value) {
  return json_is_named(parent, "choices", strlen("choices")) && json_member(value, "text") &&
         (json_member(value, "index") || json_member(value, "finish_reason") || value->size == 2);
}

void chat_search(json_search *self, const json_value *value) {
  const json_value *speaker = speaker_of(value);
  size_t texts = self->texts, index = 0;
  if (speaker) {
    self->messages++;
    if (json_is_among(speaker, ASSISTANTS)) deliver_message(self, value);
    const json_value *said = json_member(value, "content");
    if (self->in->job->options->with_prompts && json_is_among(speaker, "user human") && said)
      self->prompt = said->kind == VALUE_STRING ? said : NULL;
  }
  /* Replies may lie within a message, and a log's row may name the user whom it is about. */
  if (self->texts > texts && !json_member(value, "replies")) return;
  FOR_EACH_CHILD(child, value) {
    if (child->size > 1) {
      size_t outer = json_search_enter(self, value, child, index);
      if (is_completion(value, child))
        deliver_message(self, child);
      else
        chat_search(self, child);
      buffer_cut(&self->place, outer);
    }
    index++;
  }
}
