/* Data goes to stdout and talk to stderr. Neither lets a user's text drive the terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Every message that holds a user's words goes through one of these three, which hide secrets. */

/* Prints "flipmark: MESSAGE" on stderr. Returns EXIT_ERROR. */
__attribute__((format(printf, 1, 2))) int fail(const char *format, ...);
/* The same, for what is no error. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
/* The same, with no "flipmark: ". */
__attribute__((format(printf, 1, 2))) void say_plainly(const char *format, ...);

/* Writes UTF-8 text, showing control characters other than tab and newline as escapes. */
void print_inert(FILE *out, const char *text, size_t length);
void print_json_string(FILE *out, const char *text);
void print_json_bytes(FILE *out, const char *text, size_t length);

/* Such as "3.1e-19", even where the p-value itself underflows. */
enum { P_VALUE_SIZE = 32 };
const char *format_p_value(double log10_p, char text[P_VALUE_SIZE]);
