/* Questions about bytes and names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define REPORT_SIGNATURE "<!DOCTYPE html>\n<!-- flipmark report -->\n"
#define BLANKS " \t\r\n"

enum { REPORT_HEAD = 1024 };

/* Each host answers this with its fastest means. */
bool is_utf8(const char *text, size_t length);
/* 3 if the text starts with UTF-8's byte-order mark, or else 0. */
size_t byte_order_mark(const char *text, size_t length);
/* The first `word` that lies within `length` bytes, in any letter case, or NULL. */
const char *find_word(const char *bytes, size_t length, const char *word);
/* Whether `list`, whose words are parted by single spaces, has this one, in any letter case. */
bool is_listed(const char *word, size_t length, const char *list);

/* In the rest, a NUL must follow the bytes. */

bool starts_with(const char *bytes, const char *prefix);
bool is_among(const char *word, const char *list);
/* The width of the first character, or 0 if it is not UTF-8. */
size_t next_code(const char *bytes, uint32_t *code);
/* Whether one line is a key's secret, even a damaged one. */
bool holds_secret(const char *bytes);
/* Whether a file that starts so is flipmark's own page. It needs REPORT_HEAD bytes. */
bool is_report(const char *bytes);
/* Whether it is hidden, or is what a desktop or an editor leaves beside a user's files. */
bool is_clutter(const char *name, size_t length);

#ifdef __cplusplus
}
#endif
