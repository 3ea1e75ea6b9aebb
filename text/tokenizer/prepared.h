/* A cache of prepared tokenizers, which spares each run the parsing of a large file. Whatever goes
 * wrong with it, the file is parsed instead. */
#pragma once

#include <bpe/tokenizer.h>
#include <sys/stat.h>

/* For a short run, before it starts a thread. Tokenizers are then mapped, and only the pages that a
 * text needs are read. A long run is better off with a copy, which is checked, lies in huge pages,
 * and does not depend on its file. */
void prepared_prefer_mapping(void);
/* `file` is the status of the tokenizer's own file. NULL if the cache has nothing for it. */
tokenizer *prepared_find(const struct stat *file);
void prepared_store(const struct stat *file, const tokenizer *source);
/* A number that changes whenever the file does. */
uint64_t prepared_version(const struct stat *file);
