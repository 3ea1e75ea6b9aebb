#include "fetch.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

/* The hub counts requests in windows of five minutes, so it never asks for a longer wait. */
enum { MOST_REDIRECTS = 10, MOST_RETRIES = 5, MOST_SECONDS = 300 };
enum { TOO_MANY_REQUESTS = 429, UNAVAILABLE = 503, VALUE_SIZE = 256 };

/* Empty if there is no such header. */
static void find_header(const http_response *response, const char *name, char value[VALUE_SIZE]) {
  const char *text = (const char *)response->headers.items;
  size_t length = strlen(name);
  *value = 0;
  for (const char *line = text; line; line = strchr(line, '\n')) {
    line += *line == '\n';
    if (strncasecmp(line, name, length) != 0 || line[length] != ':') continue;
    const char *start = line + length + 1 + strspn(line + length + 1, " \t");
    snprintf(value, VALUE_SIZE, "%.*s", (int)strcspn(start, "\r\n"), start);
    return;
  }
}

/* From "Sun, 06 Nov 1994 08:49:37 GMT", whatever the locale. Negative if it is no date. */
static time_t read_date(const char *text) {
  static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
  if (strlen(text) != 29) return -1;
  const char *month = strstr(months, (char[]){text[8], text[9], text[10], 0});
  char numbers[32];
  snprintf(numbers, sizeof numbers, "%.2s %.17s", text + 5, text + 12);
  struct tm date = {0};
  if (!month || !strptime(numbers, "%d %Y %H:%M:%S GMT", &date)) return -1;
  date.tm_mon = (int)(month - months) / 3;
  return timegm(&date);
}

/* The seconds that a refusal asks for, or `otherwise`. */
static unsigned long wait_asked(const http_response *response, unsigned long otherwise) {
  char value[VALUE_SIZE];
  find_header(response, "Retry-After", value);
  if (isdigit((uint8_t)*value)) return strtoul(value, NULL, 10);
  time_t then = read_date(value), now = time(NULL);
  if (then >= 0) return then > now ? (unsigned long)(then - now) : 0;
  find_header(response, "RateLimit", value); /* Such as: "resolvers";r=0;t=55 */
  const char *reset = strstr(value, "t=");
  return reset && isdigit((uint8_t)reset[2]) ? strtoul(reset + 2, NULL, 10) : otherwise;
}

static bool asks_to_wait(const http_response *response) {
  char value[VALUE_SIZE];
  find_header(response, "Retry-After", value);
  return response->status == TOO_MANY_REQUESTS || (response->status == UNAVAILABLE && *value);
}

typedef struct {
  unsigned retries, seconds;
} patience;

static bool wait_as_told(patience *spent, const http_response *response, char *error) {
  unsigned long seconds = wait_asked(response, 1UL << spent->retries);
  if (spent->retries++ == MOST_RETRIES)
    return FAILED(error, "HTTP %ld, %d times over", response->status, MOST_RETRIES + 1);
  if (seconds > MOST_SECONDS - spent->seconds)
    return FAILED(error, "HTTP %ld, asking for a wait of %lu s", response->status, seconds);
  spent->seconds += (unsigned)seconds;
  return host_wait((unsigned)seconds) || FAILED(error, "it was interrupted");
}

static bool is_secure(const char *url) { return !strncasecmp(url, "https://", 8); }
static bool is_plain(const char *url) { return !strncasecmp(url, "http://", 7); }

/* Both are http or https. */
static bool share_origin(const char *first, const char *other) {
  size_t length = is_secure(first) ? 8 : 7;
  length += strcspn(first + length, "/");
  return !strncasecmp(first, other, length) && other[length] == '/';
}

void response_free(http_response *response) {
  free(response->headers.items);
  free(response->location.items);
  free(response->body.items);
}

/* Ends the headers and the location with a NUL. */
static bool exchange(const http_request *request, http_response *response, char *error) {
  return host_http(request, response, error) &&
         ((PUSH(response->headers, 0) && PUSH(response->location, 0)) ||
          FAILED(error, OUT_OF_MEMORY));
}

static bool exchange_patiently(const http_request *request, patience *spent,
                               http_response *response, char *error) {
  for (;; response_free(response)) {
    *response = (http_response){0};
    if (!exchange(request, response, error)) return false;
    if (!asks_to_wait(response)) return true;
    if (!wait_as_told(spent, response, error)) return false;
  }
}

bool fetch_response(const http_request *request, http_response *response, char *error) {
  return exchange_patiently(request, &(patience){0}, response, error);
}

static bool fetch_from(const http_request *first, const char *url, unsigned redirects,
                       patience *spent, fetched_file *file, char *error) {
  if (redirects > MOST_REDIRECTS) return FAILED(error, "there were too many redirects");
  if (!is_secure(url) && (!is_plain(url) || is_secure(first->url)))
    return FAILED(error, "its address is not %s", is_secure(first->url) ? "https" : "http");
  http_request request = {.url = url,
                          .token = share_origin(first->url, url) ? first->token : NULL,
                          .head_only = first->head_only};
  http_response response = {0};
  bool ok = exchange_patiently(&request, spent, &response, error);
  file->status = response.status;
  char commit[VALUE_SIZE] = "";
  if (ok) find_header(&response, "X-Repo-Commit", commit);
  if (!*file->commit && is_commit(commit)) memcpy(file->commit, commit, sizeof file->commit);

  if (ok && response.status / 100 == 3 && *response.location.items) {
    ok = fetch_from(first, (char *)response.location.items, redirects + 1, spent, file, error);
  } else if (ok && (ok = response.status == 200 || FAILED(error, "HTTP %ld", response.status))) {
    file->body = response.body;
    response.body = (byte_array){0};
  }
  response_free(&response);
  return ok;
}

bool fetch(http_request request, fetched_file *file, char *error) {
  *file = (fetched_file){0};
  return fetch_from(&request, request.url, 0, &(patience){0}, file, error);
}
