/* What flipmark's own hosts use of a finding, beyond the public header. */
#pragma once

#include <flipmark_text.h>

/* Of one of the finding's results: its key's scheme, or "tag". */
const char *finding_scheme(const flipmark_finding *finding, const flipmark_result *result);
/* "valid", "altered" or "unknown-key". NULL if there is no tag. */
const char *tag_name(flipmark_tag tag);
/* The page, from 1, that holds a byte of the text. 0 if the format has no pages. */
size_t finding_page(const flipmark_finding *finding, size_t byte);

/* A copy that outlives the checker's next call, in one block to free. It still points into its
 * item. NULL if memory ran out. */
flipmark_finding *finding_copy(const flipmark_finding *finding);
