/* The limits, and the messages that several formats and both hosts share. */
#pragma once

#include <stddef.h>

#define MEBIBYTES(count) ((size_t)(count) << 20)
/* One text or row that was unpacked or extracted. */
#define MOST_TEXT MEBIBYTES(64)
/* A PDF, zip or message that lies inside another file, and so must be held in memory. */
#define MOST_HELD MEBIBYTES(256)
#define MOST_XML MEBIBYTES(512)

enum { MOST_NESTING = 8, MOST_DEPTH = 256 /* Of JSON, XML, RTF's groups and a mail's parts. */ };

extern const char NO_MEMORY[], CANCELLED[], CUT_OFF[], DAMAGED_FILE[], HAS_PASSWORD[],
    UNKNOWN_METHOD[], NO_TEXT[], NOT_UTF8[], HOLDS_NUL[], UNDECODABLE[], UNKNOWN_ENCODING[],
    HAS_ENTITIES[], TEXT_TOO_LONG[], PACKED_TEXT_TOO_LONG[], TOO_LARGE_TO_HOLD[], TOO_MUCH_XML[],
    TOO_DEEP[], TOO_MANY_VALUES[], NOT_JSON[];
