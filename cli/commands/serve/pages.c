#include "pages.h"
#include "metrics.h"

#include <string.h>

#include "assets.inc"

#define TEXT_TYPE(kind) "text/" kind "; charset=utf-8"

typedef enum { FIXED, DETECTOR, PUBLIC_KEY, METRICS } page_kind;

typedef struct {
  const char *path, *type;
  page_kind kind;
  const void *text;
} page;

static const page pages[] = {
    {"/", TEXT_TYPE("html"), FIXED, page_html},
    {"/page.css", TEXT_TYPE("css"), FIXED, page_css},
    {"/page.js", TEXT_TYPE("javascript"), FIXED, page_js},
    {"/openapi.json", JSON_TYPE, FIXED, openapi_json},
    {"/healthz", TEXT_TYPE("plain"), FIXED, "ok\n"},
    {"/v1/detector", JSON_TYPE, DETECTOR, NULL},
    {"/v1/public-key", TEXT_TYPE("plain"), PUBLIC_KEY, NULL},
    {"/metrics", TEXT_TYPE("plain; version=0.0.4"), METRICS, NULL},
};

static const page *find(const char *path) {
  for (size_t i = 0; i < sizeof pages / sizeof *pages; i++)
    if (strcmp(pages[i].path, path) == 0) return &pages[i];
  return NULL;
}

bool page_exists(const char *path) { return find(path) != NULL; }

reply page_get(const char *path, const key_set *keys, bool is_operator, size_limits sizes) {
  const page *found = find(path);
  if (found->kind == METRICS && !is_operator)
    return refusal(STATUS_NO_TOKEN, "the metrics need the header 'Authorization: Bearer TOKEN'");
  reply made;
  FILE *out = reply_open(&made, found->type);
  switch (found->kind) {
  case FIXED: fputs(found->text, out); break;
  case DETECTOR:
    fprintf(out,
            "{\"detector\": \"%s\", \"alpha\": %s, \"max_bytes\": %zu, \"max_file_bytes\": %zu}\n",
            keys->detector, keys->alpha, (size_t)sizes.json, (size_t)sizes.file);
    break;
  case PUBLIC_KEY: fprintf(out, "%s\n", keys->secrets.signer.public_key); break;
  case METRICS: metrics_print(out); break;
  }
  reply_close(&made, out);
  return made;
}
