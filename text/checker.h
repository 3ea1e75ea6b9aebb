/* What flipmark's own hosts use of a checker, beyond the public header. */
#pragma once

#include "documents/documents.h"

#include <flipmark_text.h>

/* Gives a finding for any item, which must outlive it. It fails only for what would befall every
 * item, and when it is cancelled. The p-value pays for `one_of` texts; 0 is 1. */
flipmark_status check_item(flipmark_checker *checker, const document_item *item, size_t one_of,
                           const flipmark_finding **finding);
const flipmark_detector_options *checker_options(const flipmark_checker *checker);
/* A name that is no file's may be a key that was pasted by mistake, and would come back as a
 * finding's source. This blanks any secret in such a name. */
void hide_secret_in_path(char *path);
