/* What OpenDocument's texts and spreadsheets share. */
#pragma once

#include "../package.h"

#define OPENDOCUMENT "application/vnd.oasis.opendocument."

/* Adds the white space that the element stands for, if it is such a one. */
bool opendocument_add_space(prose *out, const char *name, attributes given);
/* Reads a part, and tells one that is encrypted from one that is damaged. */
const char *opendocument_read(package *zip, const char *part, const xml_handlers *handlers,
                              void *context);
