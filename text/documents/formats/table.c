#include "../input.h"

/* clang-format off */
#define EACH_FORMAT(X)                                                                             \
  X(gzip) X(zstd) X(tar) X(zip) X(docx) X(xlsx) X(pptx) X(odt) X(flat_odt) X(ods) X(epub) X(pdf)   \
  X(rtf) X(parquet) X(unreadable) X(own_file) X(mbox) X(mail) X(html) X(csv) X(json_lines) X(json) \
  X(plain_text)
/* clang-format on */

#define DECLARE(name) extern const format name##_format;
#define LIST(name) &name##_format,

EACH_FORMAT(DECLARE)
const format *const FORMATS[] = {EACH_FORMAT(LIST) NULL};
