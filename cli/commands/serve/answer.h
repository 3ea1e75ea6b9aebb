/* From a request's body to its answer. If the effort stops, the reply is of no use but to free. */
#pragma once

#include "question.h"

/* A text, ids, or a list of them, in JSON. */
reply answer(const question *asked);
/* A file of any format, and all the texts in it. */
reply answer_file(const question *asked);
