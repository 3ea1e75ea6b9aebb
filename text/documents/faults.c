#include "faults.h"

const char NO_MEMORY[] = "there is not enough memory to read it; split it";
const char CANCELLED[] = "reading was cancelled";
const char CUT_OFF[] = "it is cut off; get a whole copy";
const char DAMAGED_FILE[] = "it is damaged or cut off; get a whole copy, or save it again";
const char HAS_PASSWORD[] = "it is encrypted; open it with its password, and save a copy with none";
const char UNKNOWN_METHOD[] = "it is packed by a rare method; unpack it, or zip it with deflate";
const char NO_TEXT[] = "it holds no text; if it is a scan or pictures, run OCR on it first";
const char NOT_UTF8[] = "it is not UTF-8 text; name its encoding with --encoding (such as "
                        "WINDOWS-1252 or UTF-16), or if it is no text file, export its text first";
const char HOLDS_NUL[] = "it holds NUL bytes, as text does not; if it is UTF-16, say so with "
                         "--encoding, or if it is no text file, export its text first";
const char UNDECODABLE[] = "it is not valid in the encoding that it declares or --encoding names; "
                           "name another, or if it is no text file, export its text first";
const char UNKNOWN_ENCODING[] = "it declares an encoding that is unknown here; save it as UTF-8";
const char HAS_ENTITIES[] = "its XML declares entities, as no document's does; save it again";
const char TEXT_TOO_LONG[] = "one text may hold at most 1 GiB; split it";
const char PACKED_TEXT_TOO_LONG[] =
    "one text in a document or an archive may hold at most 64 MiB; save it as plain text";
const char TOO_LARGE_TO_HOLD[] =
    "a document, message or zip inside another file may hold at most 256 MiB; unpack it first";
const char TOO_MUCH_XML[] = "one part of a document may unpack to at most 512 MiB; split it";
const char TOO_DEEP[] = "its structure may be at most 256 levels deep; export its text first";
const char TOO_MANY_VALUES[] =
    "one row of JSON may hold at most 2^24 values; write it as JSON Lines";
const char NOT_JSON[] =
    "it is not valid JSON, or is cut off; mend it, or test its bytes as they are "
    "with --format text";
