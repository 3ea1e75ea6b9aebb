#include "hub.h"
#include "paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { TOKEN_SIZE = 4096, LONGEST_PART = 96 };

static bool is_set(const char *name) {
  const char *value = setting(name);
  return value && (!strcmp(value, "1") || !strcasecmp(value, "true") || !strcasecmp(value, "yes") ||
                   !strcasecmp(value, "on"));
}

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && !strcasecmp(text + strlen(text) - strlen(end), end);
}

/* Up to `most` parts with slashes between them, which are safe in a path and in an address. */
static bool has_plain_parts(const char *name, int most) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (strstr(name, "..") || ends_with(name, ".json") || ends_with(name, ".gguf") ||
      ends_with(name, ".model"))
    return false;
  for (int part = 0; part < most; part++) {
    size_t length = strspn(name, allowed);
    if (!length || length > LONGEST_PART || *name == '.' || *name == '-') return false;
    if (name[length] != '/') return !name[length];
    name += length + 1;
  }
  return false;
}

typedef struct {
  char text[3 * HUB_NAME_SIZE];
} escaped_name;

/* `slash` has at most three characters. */
static escaped_name escape_slashes(const char *name, const char *slash) {
  escaped_name escaped = {""};
  for (char *out = escaped.text; *name; name++)
    out = stpcpy(out, *name == '/' ? slash : (char[]){*name, 0});
  return escaped;
}

/* ---- The cache ---- */

/* The path that `variable` names, or else `usual` in Hugging Face's home folder. */
static path_name locate(const char *variable, const char *usual) {
  if (setting(variable)) return expand_home(setting(variable), "");
  return expand_home(setting("HF_HOME") ? setting("HF_HOME") : in_cache_home("huggingface").text,
                     usual);
}

static void read_first_line(const char *path, char *line, int size) {
  FILE *file = fopen(path, "re");
  if (!file || !fgets(line, size, file)) *line = 0;
  if (file) fclose(file);
}

static void set_commit(hub_model *model, const char *commit) {
  if (!is_commit(commit)) return;
  memcpy(model->commit, commit, sizeof model->commit);
  if (*model->folder)
    FORMAT_PATH(model->path, "%s/snapshots/%s/tokenizer.json", model->folder, model->commit);
}

static path_name branch_file(const hub_model *model) {
  path_name path;
  FORMAT_PATH(path.text, "%s/refs/%s", model->folder, model->revision);
  return path;
}

bool hub_read_name(hub_model *model, const char *name) {
  *model = (hub_model){0};
  int length = (int)strcspn(name, "@");
  FORMAT_PATH(model->repository, "%.*s", length, name);
  FORMAT_PATH(model->revision, "%s", name[length] ? name + length + 1 : "main");
  if (!has_plain_parts(model->repository, 2) || strstr(model->repository, "--") ||
      !has_plain_parts(model->revision, 8))
    return false;
  path_name cache =
      locate(setting("HF_HUB_CACHE") ? "HF_HUB_CACHE" : "HUGGINGFACE_HUB_CACHE", "hub");
  if (*cache.text)
    FORMAT_PATH(model->folder, "%s/models--%s", cache.text,
                escape_slashes(model->repository, "--").text);
  char line[COMMIT_LENGTH + 1] = "";
  if (*model->folder) read_first_line(branch_file(model).text, line, sizeof line);
  set_commit(model, is_commit(model->revision) ? model->revision : line);
  return true;
}

void hub_store(const hub_model *model, slice file) {
  if (store_in_cache(model->path, file, 0666) && !is_commit(model->revision))
    store_in_cache(branch_file(model).text, slice_of(model->commit), 0666);
}

/* ---- Downloads ---- */

/* Only a whole revision may pass for a commit, so each part is also judged alone. */
bool hub_may_hold_secret(const hub_model *model) {
  return flipmark_hide_secrets(escape_slashes(model->repository, " ").text) ||
         (!is_commit(model->revision) &&
          flipmark_hide_secrets(escape_slashes(model->revision, " ").text));
}

/* NULL if there is none to send. As in huggingface_hub, HF_TOKEN counts as implicit too. */
static const char *find_token(char buffer[TOKEN_SIZE]) {
  if (is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return NULL;
  const char *given = setting(setting("HF_TOKEN") ? "HF_TOKEN" : "HUGGING_FACE_HUB_TOKEN");
  if (given)
    snprintf(buffer, TOKEN_SIZE, "%s", given);
  else
    read_first_line(locate("HF_TOKEN_PATH", "token").text, buffer, TOKEN_SIZE);
  char *rest;
  return strtok_r(buffer, " \t\r\n", &rest);
}

static bool explain_failure(long status, const char *cause, char *error) {
  if (status == 401 || status == 403)
    return FAILED(
        error,
        "there is no such file, and the hub refused the name (HTTP %ld); check its "
        "spelling, and for a gated or private model set HF_TOKEN%s",
        status,
        is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN") ? " and unset HF_HUB_DISABLE_IMPLICIT_TOKEN" : "");
  if (status == 404)
    return FAILED(error, "there is no such file, and the hub has no tokenizer.json for that name "
                         "(HTTP 404); check its spelling, or name the original model");
  return FAILED(error,
                "there is no such file, and the download from the hub failed (%s); try again, "
                "check HF_ENDPOINT, or give the path of a tokenizer.json",
                cause);
}

bool hub_download(hub_model *model, byte_array *file, char *error) {
  if (hub_may_hold_secret(model))
    return FAILED(error, "there is no such file, and a name that may hold a key's secret is never "
                         "sent to the hub; give the model's name, or the path of a tokenizer.json");
  const char *offline = setting("HF_HUB_OFFLINE") ? "HF_HUB_OFFLINE" : "TRANSFORMERS_OFFLINE";
  if (is_set(offline))
    return FAILED(error,
                  "there is no such file, it is not in the Hugging Face cache, and %s is set; "
                  "unset that, or give the path of a tokenizer.json",
                  offline);
  const char *endpoint = setting("HF_ENDPOINT") ? setting("HF_ENDPOINT") : "https://huggingface.co";
  char url[PATH_MAX], token[TOKEN_SIZE], cause[TOKENIZER_ERROR_SIZE];
  /* Stay on the commit that the cache holds, so that its other files are still found. */
  FORMAT_PATH(url, "%.*s/%s/resolve/%s/tokenizer.json",
              (int)strlen(endpoint) - ends_with(endpoint, "/"), endpoint, model->repository,
              escape_slashes(*model->commit ? model->commit : model->revision, "%2F").text);
  http_request request = {.url = url, .token = find_token(token)};
  fetched_file fetched;
  if (!fetch(request, &fetched, cause)) return explain_failure(fetched.status, cause, error);
  *file = fetched.body;
  if (*model->commit) return true;
  /* Some mirrors name the commit only in answer to HEAD, which is how huggingface_hub asks. */
  request.head_only = true;
  if (!*fetched.commit && fetch(request, &fetched, cause)) free(fetched.body.items);
  set_commit(model, fetched.commit);
  return true;
}
