/* The Hugging Face cache, and downloads into it. */
#pragma once

#include <bpe/support.h>

#include <limits.h>

enum { COMMIT_LENGTH = 40 };

typedef struct {
  const char *name;
  char folder[PATH_MAX];          /* The model's folder in the cache. */
  char commit[COMMIT_LENGTH + 1]; /* Of its main branch. Empty while unknown. */
  char path[PATH_MAX];            /* Where its tokenizer.json belongs, once the commit is known. */
} hub_model;

/* Whether this is "model" or "owner/model", and does not look like a file's name. */
bool hub_is_name(const char *name);
/* Fills in `model`, and says whether its tokenizer.json is in the cache. */
bool hub_find(hub_model *model, const char *name);
bool hub_download(hub_model *model, byte_array *file, char *error);
/* Puts a download in the cache, whole or not at all. */
void hub_store(const hub_model *model, slice file);
