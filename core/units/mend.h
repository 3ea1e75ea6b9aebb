/* The edits that undo what happens to a text on its way to a checker. */
#pragma once

#include "units/census.h"
#include "units/copy.h"

/* A byte-order mark, and Windows line ends if it has no others. */
flipmark_status fm_mend_file_format(const fm_census *census, fm_copy *copy);
/* Invisible characters, look-alike letters, odd spaces and line ends, and typesetting. */
flipmark_status fm_mend_characters(const fm_census *census, fm_copy *copy);
/* Lines that a mail client or a PDF has broken, and a reply's quoting. */
flipmark_status fm_mend_wrapping(const fm_census *census, fm_copy *copy);
