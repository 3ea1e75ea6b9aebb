/* The Hugging Face cache, and downloads into it. */
#pragma once

#include "fetch.h"

#include <limits.h>

enum { HUB_NAME_SIZE = 256 };

typedef struct {
  char repository[HUB_NAME_SIZE];
  char revision[HUB_NAME_SIZE];   /* A branch, a tag or a commit. */
  char folder[PATH_MAX];          /* The model's folder in the cache. */
  char commit[COMMIT_LENGTH + 1]; /* Of the revision. Empty while unknown. */
  char path[PATH_MAX];            /* Where its tokenizer.json belongs, once the commit is known. */
} hub_model;

/* Fills in `model` if the name is "model" or "owner/model", with or without "@revision", and does
 * not look like a file's. */
bool hub_read_name(hub_model *model, const char *name);
bool hub_may_hold_secret(const hub_model *model);
/* Refuses a name that may hold a secret. */
bool hub_download(hub_model *model, byte_array *file, char *error);
/* Puts a download in the cache, whole or not at all. */
void hub_store(const hub_model *model, slice file);
