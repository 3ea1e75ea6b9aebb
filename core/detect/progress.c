#include "detect/progress.h"

/* An estimate may fall short, and the work is not done until it returns. */
static const double NEARLY_DONE = 0.99;

flipmark_status fm_progress_poll(fm_progress *progress) {
  progress->unpolled = 0;
  if (progress->spent > progress->done * progress->expected)
    progress->done = MIN(progress->spent / progress->expected, NEARLY_DONE);
  if (progress->callback(progress->self, progress->done)) return FLIPMARK_OK;
  return FAIL(CANCELLED, "the detection was cancelled by its caller");
}
