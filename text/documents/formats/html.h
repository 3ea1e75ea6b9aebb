#pragma once

#include "../prose.h"

/* Adds what a browser would show. A NUL follows the page. If `encoding` is NULL, it is the one that
 * the page declares, or UTF-8. Returns NULL or a fault. */
const char *html_add_page(prose *out, const input *in, const char *page, size_t length,
                          const char *encoding);
