#include "hub.h"
#include "paths.h"
#include "whole_file.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60, TOKEN_SIZE = 4096 };

static bool is_set(const char *name) {
  const char *value = setting(name);
  return value && (!strcmp(value, "1") || !strcasecmp(value, "true") || !strcasecmp(value, "yes") ||
                   !strcasecmp(value, "on"));
}

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && !strcasecmp(text + strlen(text) - strlen(end), end);
}

bool hub_is_name(const char *name) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (strstr(name, "..") || strstr(name, "--") || ends_with(name, ".json") ||
      ends_with(name, ".gguf") || ends_with(name, ".model"))
    return false;
  for (int part = 0; part < 2; part++) {
    size_t length = strspn(name, allowed);
    if (!length || length > 96 || *name == '.' || *name == '-') return false;
    if (name[length] != '/') return !name[length];
    name += length + 1;
  }
  return false;
}

/* ---- The cache ---- */

/* The path that `variable` names, or else `usual` in Hugging Face's home folder. */
static path_name locate(const char *variable, const char *usual) {
  if (setting(variable)) return expand_home(setting(variable), "");
  return expand_home(setting("HF_HOME") ? setting("HF_HOME") : in_cache_home("huggingface").text,
                     usual);
}

static void read_first_line(const char *path, char *line, int size) {
  FILE *file = fopen(path, "r");
  if (!file || !fgets(line, size, file)) *line = 0;
  if (file) fclose(file);
}

static void set_commit(hub_model *model, const char *commit) {
  if (strspn(commit, "0123456789abcdef") != COMMIT_LENGTH) return;
  memcpy(model->commit, commit, COMMIT_LENGTH);
  if (*model->folder)
    FORMAT_PATH(model->path, "%s/snapshots/%s/tokenizer.json", model->folder, model->commit);
}

static path_name branch_file(const hub_model *model) {
  path_name path;
  FORMAT_PATH(path.text, "%s/refs/main", model->folder);
  return path;
}

bool hub_find(hub_model *model, const char *name) {
  *model = (hub_model){.name = name};
  path_name cache = locate("HF_HUB_CACHE", "hub");
  int owner = (int)strcspn(name, "/");
  if (*cache.text)
    FORMAT_PATH(model->folder, "%s/models--%.*s%s%s", cache.text, owner, name,
                name[owner] ? "--" : "", name + owner + !!name[owner]);
  char commit[2 * COMMIT_LENGTH] = "";
  if (*model->folder) read_first_line(branch_file(model).text, commit, sizeof commit);
  set_commit(model, commit);
  return !access(model->path, F_OK);
}

void hub_store(const hub_model *model, slice file) {
  const int flags = FILE_REPLACES | FILE_MAKES_FOLDERS;
  if (whole_file_of(model->path, flags, file.bytes, file.length))
    whole_file_of(branch_file(model).text, flags, model->commit, strlen(model->commit));
}

/* ---- Downloads ---- */

static size_t take_body(char *bytes, size_t size, size_t count, void *file) {
  byte_array *body = file;
  slice part = {(const uint8_t *)bytes, size * count};
  return body->count + part.length <= TOKENIZER_JSON_LIMIT && append(body, part) ? part.length : 0;
}

static void set_credentials(CURL *curl) {
  char token[TOKEN_SIZE];
  if (setting("HF_TOKEN"))
    snprintf(token, sizeof token, "%s", setting("HF_TOKEN"));
  else
    read_first_line(locate("HF_TOKEN_PATH", "token").text, token, sizeof token);
  char *rest;
  const char *start = strtok_r(token, " \t\r\n", &rest);
  if (!start) return;
  /* libcurl sends this only to the scheme, host and port of the first address. */
  curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, start);
}

static void set_transport(CURL *curl, const char *url) {
  curl_easy_setopt(curl, CURLOPT_URL, url);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR,
                   strncasecmp(url, "https:", 6) ? "http,https" : "https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "flipmark/" FLIPMARK_VERSION);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  if (setting("SSL_CERT_FILE")) curl_easy_setopt(curl, CURLOPT_CAINFO, setting("SSL_CERT_FILE"));
}

/* The hub names the commit before it redirects to storage. */
static void learn_commit(hub_model *model, CURL *curl) {
  long redirects = 0;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_COUNT, &redirects);
  struct curl_header *header;
  for (int request = 0; request <= redirects && !*model->commit; request++)
    if (!curl_easy_header(curl, "X-Repo-Commit", 0, CURLH_HEADER, request, &header))
      set_commit(model, header->value);
}

static bool explain_failure(CURL *curl, CURLcode result, char *error) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status == 401 || status == 403)
    return FAILED(error,
                  "there is no such file, and the hub refused the name (HTTP %ld); check its "
                  "spelling, and for a gated or private model set HF_TOKEN",
                  status);
  if (status == 404)
    return FAILED(error, "there is no such file, and the hub has no tokenizer.json for that name "
                         "(HTTP 404); check its spelling, or name the original model");
  char cause[32];
  snprintf(cause, sizeof cause, "HTTP %ld", status);
  return FAILED(error,
                "there is no such file, and the download from the hub failed (%s); try again, "
                "check HF_ENDPOINT, or give the path of a tokenizer.json",
                status >= 400 ? cause : curl_easy_strerror(result));
}

bool hub_download(hub_model *model, byte_array *file, char *error) {
  if (is_set("HF_HUB_OFFLINE"))
    return FAILED(error, "there is no such file, it is not in the Hugging Face cache, and "
                         "HF_HUB_OFFLINE is set; unset that, or give the path of a tokenizer.json");
  const char *endpoint = setting("HF_ENDPOINT") ? setting("HF_ENDPOINT") : "https://huggingface.co";
  char url[PATH_MAX];
  /* Stay on the commit that the cache holds, so that its other files are still found. */
  FORMAT_PATH(url, "%.*s/%s/resolve/%s/tokenizer.json",
              (int)strlen(endpoint) - ends_with(endpoint, "/"), endpoint, model->name,
              *model->commit ? model->commit : "main");
  CURL *curl = curl_easy_init();
  if (!curl) return FAILED(error, "libcurl did not start");
  set_transport(curl, url);
  set_credentials(curl);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, file);
  CURLcode result = curl_easy_perform(curl);
  bool ok = !result || explain_failure(curl, result, error);
  if (ok) learn_commit(model, curl);
  /* Some mirrors name the commit only in answer to HEAD, which is how huggingface_hub asks. */
  if (ok && !*model->commit && !curl_easy_setopt(curl, CURLOPT_NOBODY, 1L) &&
      !curl_easy_perform(curl))
    learn_commit(model, curl);
  curl_easy_cleanup(curl);
  return ok;
}
