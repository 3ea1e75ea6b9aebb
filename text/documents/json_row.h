/* What the reader needs of simdjson, which has no C interface. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "rows.h"

typedef struct json_parser json_parser;

json_parser *json_parser_new(void);
/* Sets the row's text, ids or error. STREAM_PADDING readable bytes must follow the line. */
void json_parse_row(json_parser *parser, const char *line, size_t length,
                    const row_options *options, row *out);
/* Whether the line is one JSON object, whatever its members. It needs the same padding. */
bool json_is_object(json_parser *parser, const char *line, size_t length);
void json_parser_free(json_parser *parser);

bool is_utf8(const char *text, size_t length);

#ifdef __cplusplus
}
#endif
