/* Reads a configuration's values. Each of these prints its own error when it returns false, and
 * never a value, since any may be the secret. */
#pragma once

#include "config.h"

#define REFUSE(...) (fail(__VA_ARGS__), false)

/* NULL if it is missing or null. Of two with one name, it is the last, as in the engines. */
const config_field *find_field(const engine_config *config, const char *name);
/* `names` has a space before and after each name. */
bool check_names(const engine_config *config, const char *engine, const char *names);

/* These leave `out` alone if the field is missing. The bounds are inclusive. */
bool field_count(const engine_config *config, const char *name, uint32_t least, uint32_t most,
                 uint32_t *out);
bool field_share(const engine_config *config, const char *name, double *out);
bool field_text(const engine_config *config, const char *name, const char **out);

/* A number of 64 bits in `base` 10 or 16, with nothing else in the text but white space. It prints
 * nothing. */
bool parse_key(const char *text, int base, uint64_t *out);

/* A small file's text, without its byte-order mark, for the caller to free. `what` names it. */
bool read_small_file(const char *path, const char *what, char **text, size_t *length);
