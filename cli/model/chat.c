#include "chat.h"
#include "allocate.h"
#include "output.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* No UTF-8 text holds this byte. */
#define PLACEHOLDER "\xff"

bool chat_frame_init(chat_frame *self, const model *source, const char *system) {
  const char *template = llama_model_chat_template(source, NULL);
  if (!template) {
    fail("this model has no chat template; add --raw, and it will continue the prompt as it is");
    return false;
  }
  const llama_chat_message both[] = {{"system", system}, {"user", PLACEHOLDER "\t"}};
  const llama_chat_message *messages = system ? both : both + 1;
  size_t count = system ? 2 : 1;
  int32_t length = llama_chat_apply_template(template, messages, count, true, NULL, 0);
  char *gap = NULL;
  if (length > 0) {
    self->before = must_have(calloc((size_t)length + 1, 1));
    llama_chat_apply_template(template, messages, count, true, self->before, length);
    gap = strstr(self->before, PLACEHOLDER);
  }
  if (!gap) {
    fail("libllama does not know this model's chat template; write it into the prompt and add "
         "--raw, or run 'flipmark wrap -k KEY -- llama-cli', which reads any template");
    return false;
  }
  *gap = '\0';
  self->trims = gap[1] != '\t';
  self->after = gap + (self->trims ? 1 : 2);
  return true;
}

static bool spells_special_token(const model *source, const char *text, size_t length) {
  token_list plain = {0}, special = {0};
  model_encode(source, text, length, 0, &plain);
  model_encode(source, text, length, ENCODE_READ_SPECIAL, &special);
  bool differ = plain.count != special.count ||
                memcmp(plain.ids, special.ids, plain.count * sizeof *plain.ids) != 0;
  free(plain.ids);
  free(special.ids);
  return differ;
}

token_list chat_encode(const chat_frame *self, const model *source, const char *prompt,
                       size_t length) {
  for (; self->trims && length && isspace((unsigned char)*prompt); length--) prompt++;
  while (self->trims && length && isspace((unsigned char)prompt[length - 1])) length--;
  token_list tokens = {0};
  size_t before = strlen(self->before), after = strlen(self->after);
  if (spells_special_token(source, prompt, length)) {
    model_encode(source, self->before, before, ENCODE_ADD_START | ENCODE_READ_SPECIAL, &tokens);
    model_encode(source, prompt, length, 0, &tokens);
    model_encode(source, self->after, after, ENCODE_READ_SPECIAL, &tokens);
    return tokens;
  }
  /* Encoded in one piece, the joins are split as they were in training. */
  char *whole = must_have(malloc(before + length + after + 1));
  memcpy(stpcpy(whole, self->before), prompt, length);
  memcpy(whole + before + length, self->after, after + 1);
  model_encode(source, whole, before + length + after, ENCODE_ADD_START | ENCODE_READ_SPECIAL,
               &tokens);
  free(whole);
  return tokens;
}
