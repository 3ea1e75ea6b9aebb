/* The joining of a PDF's words. Each is four bytes of place, a length and its text. */
#include "documents/formats/pdf.h"

static void take(void *taker, document_item *item) {
  (void)taker;
  document_item_free(item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  pdf_pages pages = {0};
  pdf_start_page(&pages, 255);
  for (size_t at = 0, length; at + 5 < size; at += 5 + length) {
    const uint8_t *head = data + at;
    const char *text = (const char *)head + 5;
    length = least(head[4] % 16, size - at - 5);
    pdf_box box = {.left = head[0], .top = head[1], .right = head[2], .bottom = head[3]};
    if (!length)
      pdf_start_page(&pages, head[0]);
    else if (is_utf8(text, length) && !memchr(text, 0, length))
      pdf_add_word(&pages, box, text, length);
  }
  pdf_end_line(&pages);
  prose out = {0};
  if (pdf_write_prose(&pages, &out) > pages.pages) abort();
  reading job = {.take = take};
  input in = {.job = &job, .source = "a"};
  job.outermost = &in;
  if (prose_finish(&out, &in, NULL) == DAMAGED_FILE) abort();
  pdf_pages_free(&pages);
  return 0;
}
