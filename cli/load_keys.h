/* Keys as the commands load them. A failure is printed, and so is any warning about a key. */
#pragma once

#include "command.h"

#include <flipmark_text.h>

flipmark_key *load_key(const char *path);
/* The ring that --key and --tokenizer name. */
flipmark_ring *load_ring(const arguments *given);
void warn_about_key(const flipmark_key *key);
