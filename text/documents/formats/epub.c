/* EPUB: the chapters, in the order of the spine. */
#include "../package.h"
#include "html.h"

typedef struct {
  package *zip;
  link_list roots, items;
  prose out;
  const char *fault;
} book_reader;

static const char *read_chapter(book_reader *self, const char *part) {
  byte_stream page = package_part(self->zip, part);
  const char *fault = stream_hold(&page);
  size_t mark = byte_order_mark(page.next, page.available);
  bool is_wide = starts_with(page.next, "\xFF\xFE") || starts_with(page.next, "\xFE\xFF");
  if (!fault)
    fault = html_add_page(&self->out, self->zip->in, page.next + mark, page.available - mark,
                          is_wide ? "UTF-16" : NULL);
  stream_close(&page);
  if (fault == NOT_UTF8 && package_has(self->zip, "META-INF/encryption.xml"))
    return "it is encrypted (DRM); copy its text from a program that can open it";
  return fault;
}

static bool open_element(void *context, const char *name, attributes given) {
  book_reader *self = context;
  if (is(name, "rootfile")) {
    links_add(&self->roots, "", "", attribute(given, "full-path"));
  } else if (is(name, "item")) {
    bool is_contents = is(attribute(given, "properties"), "nav");
    links_add(&self->items, attribute(given, "id"),
              is_contents ? "" : attribute(given, "media-type"), attribute(given, "href"));
  } else if (is(name, "itemref") && !self->fault) {
    const part_link *item = links_find(&self->items, attribute(given, "idref"));
    if (!item)
      self->fault = DAMAGED_FILE;
    else if (*item->type && !starts_with(item->type, "image/"))
      self->fault = read_chapter(self, item->part);
  }
  return true;
}

static const char *read_epub(package *zip) {
  static const xml_handlers handlers = {.open = open_element};
  if (!zip->in->job->parsers->read_html) {
    deliver_missing(zip->in, "HTML");
    return NULL;
  }
  book_reader self = {.zip = zip, .roots.from = "", .items.from = ""};
  const char *fault = package_read_xml(zip, "META-INF/container.xml", &handlers, &self);
  if (!fault && !self.roots.count) fault = DAMAGED_FILE;
  if (!fault)
    fault = package_read_xml(zip, self.items.from = self.roots.links->part, &handlers, &self);
  if (self.roots.failed || self.items.failed) fault = NO_MEMORY;
  links_free(&self.roots);
  links_free(&self.items);
  return prose_finish(&self.out, zip->in, fault ? fault : self.fault);
}

static bool claims_epub(package *zip) {
  return starts_with(zip->media_type, "application/epub+zip");
}

const format epub_format = {.claims = claims_epub, .read_package = read_epub};
