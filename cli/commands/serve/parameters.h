/* The query of a request to detect. What is not known is refused, and never ignored. */
#pragma once

#include "question.h"

#include <microhttpd.h>

/* The reply's status is 0 if they are good. The question's strings last as the request does. */
reply parameters_read(struct MHD_Connection *connection, bool of_file, question *asked);
