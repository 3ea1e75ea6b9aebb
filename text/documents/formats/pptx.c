/* PowerPoint's presentations (ECMA-376, PresentationML): the slides, and then their notes. */
#include "../package.h"

typedef struct {
  package *zip;
  link_list slides;
  prose out;
  unsigned level, number;
  bool in_text, in_title, in_furniture;
  const char *fault;
} slide_reader;

static bool is_on(attributes given, const char *name) {
  return is_among(attribute(given, name), "1 true");
}

static bool open_element(void *context, const char *name, attributes given) {
  slide_reader *self = context;
  if (is(name, "t")) {
    self->in_text = true;
  } else if (is(name, "sp") || is(name, "graphicFrame")) {
    self->in_title = self->in_furniture = false;
    self->number = 0;
  } else if (is(name, "ph")) {
    self->in_title = is_among(attribute(given, "type"), "title ctrTitle");
    self->in_furniture = is_among(attribute(given, "type"), "sldNum dt ftr hdr");
  } else if (is(name, "p")) {
    prose_gap(&self->out, GAP_PARAGRAPH);
    if (self->in_title) prose_heading(&self->out, 2);
    return !self->in_furniture;
  } else if (is(name, "pPr")) {
    self->level = attribute_number(given, "lvl", 0) + 1;
  } else if (is(name, "buAutoNum") || is(name, "buChar")) {
    prose_list_item(&self->out, self->level, is(name, "buChar") ? 0 : ++self->number);
  } else if (is(name, "r")) {
    self->out.style = 0;
  } else if (is(name, "rPr")) {
    self->out.style = (is_on(given, "b") ? STYLE_BOLD : 0) | (is_on(given, "i") ? STYLE_ITALIC : 0);
  } else if (is(name, "br")) {
    prose_add(&self->out, "\n", 1);
  }
  return !is(name, "Fallback") && !is(name, "lstStyle");
}

static void close_element(void *context, const char *name) {
  (void)name;
  ((slide_reader *)context)->in_text = false;
}

static void on_text(void *context, const char *text, size_t length) {
  slide_reader *self = context;
  if (self->in_text) prose_add(&self->out, text, length);
}

static const char *read_slide(slide_reader *self, const char *part) {
  static const xml_handlers handlers = {open_element, close_element, on_text};
  prose_new_page(&self->out);
  link_list links;
  const char *fault = links_read(&links, self->zip, part);
  if (!fault) fault = package_read_xml(self->zip, part, &handlers, self);
  prose_enter_aside(&self->out);
  for (size_t i = 0; i < links.count && !fault; i++)
    if (is_among(links.links[i].type, "notesSlide diagramData"))
      fault = package_read_xml(self->zip, links.links[i].part, &handlers, self);
  prose_leave_aside(&self->out);
  links_free(&links);
  return fault;
}

static bool open_listing(void *context, const char *name, attributes given) {
  slide_reader *self = context;
  if (is(name, "sldId") && !self->fault) {
    const part_link *link = links_find(&self->slides, attribute(given, ":id"));
    self->fault = link ? read_slide(self, link->part) : DAMAGED_FILE;
  }
  return !is(name, "extLst"); /* Sections list the slides again. */
}

static const char *read_pptx(package *zip) {
  slide_reader self = {.zip = zip};
  const char *fault = links_read(&self.slides, zip, zip->main_part.bytes);
  if (!fault)
    fault =
        package_read_xml(zip, zip->main_part.bytes, &(xml_handlers){.open = open_listing}, &self);
  links_free(&self.slides);
  return prose_finish(&self.out, zip->in, fault ? fault : self.fault);
}

static bool claims_pptx(package *zip) {
  return starts_with(buffer_string(&zip->main_part), "ppt/");
}

const format pptx_format = {.claims = claims_pptx, .read_package = read_pptx};
