#include "page.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

void audit_print(audit_page *page, const char *format, ...) {
  /* The host's locale may have a decimal comma. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), hosts = uselocale(plain);
  size_t room = page->size - page->length;
  va_list values;
  va_start(values, format);
  int length = vsnprintf(page->text + page->length, room, format, values);
  va_end(values);
  uselocale(hosts);
  if (plain) freelocale(plain);
  if (length > 0) page->length += (size_t)length < room ? (size_t)length : room - 1;
}
