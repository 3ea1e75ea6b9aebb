#pragma once

#include "host.h"
#include "vocabulary.h"

/* Adds and indexes the tokens of a tokenizer.json's model, and adds its merges. */
bool json_read_tables(vocabulary *tokens, node model, char *error);
