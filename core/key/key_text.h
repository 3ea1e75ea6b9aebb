/* The text of a key file. */
#pragma once

#include "key/key.h"

enum { FM_MOST_KEY_FILE = 1 << 16 };

/* A tokenizer's path is read from `folder`, and written from it if it lies inside. NULL: there is
 * no file, so paths are absolute. */
flipmark_status fm_key_from_text(const char *text, size_t length, const char *folder,
                                 flipmark_key **key);
void fm_key_to_text(const flipmark_key *key, const char *folder, char text[FLIPMARK_KEY_TEXT_SIZE]);
