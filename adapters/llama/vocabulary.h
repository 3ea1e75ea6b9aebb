/* A llama.cpp vocabulary, as the core sees it. Each function returns NULL or a message. */
#pragma once

#include "counted.h"
#include "flipmark_llama.h"

#include <llama.h>

/* Fails if the key was made for another tokenizer. A NULL key, or a word key, suits any. */
const char *vocabulary_check_key(const struct llama_vocab *vocab, const flipmark_key *key);
/* As flipmark_llama_vocabulary, for samplers to share. */
const char *vocabulary_share(const struct llama_vocab *vocab, const char *chat_template,
                             const char *reasoning_end, counted **shared);
