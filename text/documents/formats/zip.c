/* A zip: one document, if a format claims it, or else an archive of files. */
#include "../package.h"

static bid bid_zip(input *in) {
  return has_magic(in, "PK\3\4", 4) || has_magic(in, "PK\5\6", 4) || has_magic(in, "PK\7\10", 4)
             ? BID_MAGIC
             : NO_BID;
}

static const char *read_members(package *self) {
  zip_archive *zip = self->zip;
  reading *job = self->in->job;
  uint64_t size, total = 0;
  /* The sizes may lie, so the bytes are counted too. But a bomb that is honest ends here. */
  for (size_t i = 0; i < zip->count; i++) {
    zip->describe(zip, i, &size);
    if (!reading_can_afford(job, size) || !reading_can_afford(job, total += size))
      return job->past_limit;
  }
  for (size_t i = 0; i < zip->count && !job->stopped; i++) {
    const char *name = zip->describe(zip, i, &size);
    if (size || !*name || !strchr("/\\", name[strlen(name) - 1]))
      read_member(self->in, name, size, zip->open(zip, i));
  }
  return NULL;
}

static const char *read_package(package *self) {
  const host_parsers *parsers = self->in->job->parsers;
  bool is_office = package_has(self, "[Content_Types].xml");
  bool is_opendocument = starts_with(self->media_type, "application/vnd.");
  if ((is_office || *self->media_type) && !parsers->read_xml) {
    deliver_missing(self->in, "XML");
    return NULL;
  }
  for (const format *const *each = FORMATS; *each; each++)
    if ((*each)->claims && (*each)->claims(self)) return (*each)->read_package(self);
  /* Their parts would be taken for texts, markup and all. */
  if (is_office || is_opendocument || package_has(self, "Index/Document.iwa"))
    return "it is a kind of document that is not read here; export it as .docx, .xlsx or PDF";
  return read_members(self);
}

static bool read_zip(input *in) {
  if (!in->job->parsers->open_zip) return deliver_missing(in, "zip");
  package self;
  const char *fault = package_open(&self, in);
  if (!fault) fault = read_package(&self);
  package_close(&self);
  return deliver_fault(in, fault);
}

const format zip_format = {.bid = bid_zip, .read = read_zip, .outranks_option = true};
