/* Tells text that can be scored from what only looks like it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define REPORT_SIGNATURE "<!DOCTYPE html>\n<!-- flipmark report -->\n"

extern const char NOT_UTF8[];

/* In all of these, a NUL must follow the bytes. */

/* Why a file that starts so, or a text that is so, is not to be scored, or NULL. */
const char *content_problem(const char *bytes, size_t length);
const char *whole_text_problem(const char *bytes, size_t length);
/* Whether it starts as an object, or an array of them, does. */
bool looks_like_json(const char *bytes);
/* Whether one line is a key's secret, even a damaged one. */
bool holds_secret(const char *bytes);
bool is_report(const char *bytes);
