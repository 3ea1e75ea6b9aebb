/* The edits that undo what happens to a text on its way to a checker. Each does nothing, at once,
 * unless the census calls for it. */
#pragma once

#include "units/census.h"
#include "units/copy.h"
#include "units/lines.h"

/* A byte-order mark, and Windows line ends if it has no others. */
flipmark_status fm_mend_file_format(const fm_census *census, fm_copy *copy);
/* Invisible characters, styled ones, and odd spaces and line ends. */
flipmark_status fm_mend_characters(const fm_census *census, fm_copy *copy);
/* Curly quotes, hyphens and ellipses, which become what a keyboard gives. */
flipmark_status fm_mend_typesetting(const fm_census *census, fm_copy *copy);
/* Letters that stand in for their look-alikes. */
flipmark_status fm_mend_twins(const fm_census *census, fm_copy *copy);
/* Accents and Hangul that were saved in pieces. */
flipmark_status fm_mend_decomposed(const fm_census *census, fm_copy *copy);
/* Only the words that a line's end has broken, which is all of wrapping that a word key sees. */
flipmark_status fm_mend_hyphenation(const fm_census *census, fm_copy *copy);

/* ---- These go by the lines of the copy's original, and not by the census ---- */

/* Runs of spaces and tabs between words, as in justified text. */
flipmark_status fm_mend_gaps(fm_lines *lines, fm_copy *copy);
/* Lines that a mail client or a PDF has broken, their margin, and a reply's quoting. */
flipmark_status fm_mend_wrapping(fm_lines *lines, fm_copy *copy);
