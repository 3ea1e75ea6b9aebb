#include "endpoint.h"
#include "allocate.h"
#include "commands/serve/small_file.h"
#include "completion.h"
#include "output.h"
#include "tokenizer/fetch.h"

#include <errno.h>
#include <jansson.h>
#include <strings.h>

#define CHAT_PATH "/chat/completions"
#define TOKEN_VARIABLE "FLIPMARK_AUDIT_TOKEN"

enum { OK = 200, BAD_REQUEST = 400, NO_TOKEN = 401, FORBIDDEN = 403, NOT_FOUND = 404 };
enum { MOST_QUOTED = 300 };

static bool is_one_word(const char *text) {
  size_t length = 0;
  while (text[length] > ' ' && text[length] <= '~') length++;
  return length && !text[length];
}

/* OPENAI_API_KEY is not read: it is set for one service, and would go to whichever is named. */
static bool read_token(const char *path, char **token) {
  char text[SMALL_FILE_SIZE];
  const char *found = path ? text : getenv(TOKEN_VARIABLE);
  /* A name that opens nothing may be the token itself. */
  if (path && !small_file_read(path, text))
    return !fail("cannot read the token: %s; --token-file names its file", strerror(errno));
  if (!path && (!found || !*found)) return true;
  if (!is_one_word(found))
    return !fail("%s must hold the bearer token alone, as one word",
                 path ? "--token-file" : TOKEN_VARIABLE);
  *token = formatted("%s", found);
  return true;
}

/* Takes a server's root, the base that OpenAI's clients take, or the whole address. */
static bool read_address(const char *url, endpoint *self, char **models_url) {
  if (!is_one_word(url) ||
      (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0))
    return !fail("the address starts with http:// or https://, as in http://127.0.0.1:8080/v1");
  const char *authority = strstr(url, "//") + 2, *path = authority + strcspn(authority, "/?#");
  const char *query = path + strcspn(path, "?#"), *end = query, *host = path;
  while (host > authority && host[-1] != '@') host--;
  while (end > path && end[-1] == '/') end--;
  size_t tail = strlen(CHAT_PATH);
  bool is_whole = (size_t)(end - path) >= tail && strncmp(end - tail, CHAT_PATH, tail) == 0;
  const char *version = end == path ? "/v1" : "";
  if (is_whole) end -= tail;
  self->chat_url = formatted("%.*s%s" CHAT_PATH "%s", (int)(end - url), url, version, query);
  *models_url = formatted("%.*s%s/models%s", (int)(end - url), url, version, query);
  self->shown_url = formatted("%.*s%.*s%s" CHAT_PATH, (int)(authority - url), url,
                              (int)(end - host), host, version);
  return true;
}

/* A server may quote the token that it was sent. */
static char *without_token(const endpoint *self, char *text) {
  for (char *at = text; self->token && (at = strstr(at, self->token)); at += strlen(self->token))
    memset(at, '*', strlen(self->token));
  return text;
}

/* Gives the body with a NUL after it. Free the response either way. */
static bool exchange(const endpoint *self, const char *url, const char *json,
                     http_response *response, char **problem) {
  http_request request = {.url = url,
                          .token = self->token,
                          .json = json,
                          .silence_seconds = (unsigned)self->silence_seconds};
  char error[TOKENIZER_ERROR_SIZE];
  if (!fetch_response(&request, response, error)) {
    *problem = formatted("no answer came: %s", error);
    return false;
  }
  if (!PUSH(response->body, 0)) must_have(NULL);
  return true;
}

static bool take_only_model(endpoint *self, const json_t *models) {
  const char *first = json_string_value(json_object_get(json_array_get(models, 0), "id"));
  if (!first) return true;
  self->model = without_token(self, formatted("%s", first));
  return json_array_size(models) == 1 ||
         !fail("the endpoint has %zu models, such as '%.*s'; name one with --model",
               json_array_size(models), MOST_QUOTED, self->model);
}

/* Some endpoints list no models, and need no name. */
static bool find_model(endpoint *self, const char *url) {
  http_response response;
  char *problem = NULL;
  bool ok = exchange(self, url, NULL, &response, &problem);
  if (!ok) {
    fail("%s: %s", self->shown_url, problem);
  } else if (response.status == OK) {
    json_t *listing = json_loads((const char *)response.body.items, 0, NULL);
    ok = take_only_model(self, json_object_get(listing, "data"));
    json_decref(listing);
  }
  free(problem);
  response_free(&response);
  return ok;
}

bool endpoint_open(const arguments *given, endpoint *self) {
  *self = (endpoint){.max_tokens = 400, .silence_seconds = 300};
  const char *model = argument(given, "model");
  char *models_url = NULL;
  json_t *name = json_string(model ? model : "");
  bool ok = (name || !fail("--model is not UTF-8")) &&
            argument_integer(given, "max-tokens", 32, 100000, &self->max_tokens) &&
            argument_integer(given, "timeout", 1, 86400, &self->silence_seconds) &&
            read_address(given->operands[0], self, &models_url) &&
            read_token(argument(given, "token-file"), &self->token) &&
            (model || find_model(self, models_url));
  if (model) self->model = formatted("%s", model);
  json_decref(name);
  free(models_url);
  return ok;
}

static bool post(const endpoint *self, const chat_request *asked, const char *limit_name,
                 http_response *response, char **problem) {
  json_t *request = must_have(
      json_pack("{s:s*, s:[{s:s, s:s}], s:f, s:I, s:b}", "model", self->model, "messages", "role",
                "user", "content", asked->question, "temperature", asked->temperature, limit_name,
                (json_int_t)self->max_tokens, "stream", asked->streamed));
  char *json = must_have(json_dumps(request, JSON_REAL_PRECISION(6)));
  bool answered = exchange(self, self->chat_url, json, response, problem);
  free(json);
  json_decref(request);
  return answered;
}

static const char *way_out(long status) {
  if (status == NO_TOKEN || status == FORBIDDEN)
    return "; give a bearer token with --token-file or in " TOKEN_VARIABLE;
  if (status == NOT_FOUND) return "; check the address and --model";
  return status / 100 == 3 ? "; redirects are not followed, so give the final address" : "";
}

static char *describe_refusal(const endpoint *self, const http_response *response) {
  char *cause = without_token(self, completion_error((const char *)response->body.items));
  flipmark_hide_secrets(cause);
  char *problem = formatted("HTTP %ld%s%.*s%s", response->status, *cause ? ": " : "", MOST_QUOTED,
                            cause, way_out(response->status));
  free(cause);
  return problem;
}

char *endpoint_ask(const endpoint *self, const chat_request *asked, char **problem) {
  http_response response;
  char *text = NULL;
  bool answered = post(self, asked, "max_tokens", &response, problem);
  /* Some models take only the limit's newer name, which older servers would ignore. */
  if (answered && response.status == BAD_REQUEST &&
      strstr((const char *)response.body.items, "max_completion_tokens")) {
    response_free(&response);
    answered = post(self, asked, "max_completion_tokens", &response, problem);
  }
  if (answered && response.status != OK) {
    *problem = describe_refusal(self, &response);
  } else if (answered) {
    text = completion_text((char *)response.body.items, problem);
    if (!text) without_token(self, *problem);
  }
  response_free(&response);
  return text;
}

void endpoint_close(endpoint *self) {
  free(self->chat_url);
  free(self->shown_url);
  free(self->model);
  free(self->token);
}
