#include "package.h"
#include "common.h"

#include <ctype.h>
#include <strings.h>

/* ---- Parts ---- */

/* Office ignores letter case in the names of parts. */
static int by_name(const void *a, const void *b) {
  return strcasecmp(((const package_entry *)a)->name, ((const package_entry *)b)->name);
}

static const package_entry *find_entry(const package *self, const char *name) {
  return bsearch(&(package_entry){.name = name}, self->entries, self->zip->count,
                 sizeof *self->entries, by_name);
}

bool package_has(const package *self, const char *name) { return find_entry(self, name); }

byte_stream package_part(package *self, const char *name) {
  const package_entry *entry = find_entry(self, name);
  reading *job = self->in->job;
  uint64_t size = 0;
  if (entry) self->zip->describe(self->zip, entry->index, &size);
  const char *problem = !entry ? DAMAGED_FILE : size > MOST_XML ? TOO_MUCH_XML : NULL;
  if (!reading_count_member(job) || !reading_can_afford(job, least(size, MOST_XML)))
    problem = job->past_limit;
  byte_stream part = stream_of(problem ? NULL : self->zip->open(self->zip, entry->index));
  if (problem) part.problem = problem;
  part.payer = job;
  return part;
}

const char *package_read_xml(package *self, const char *name, const xml_handlers *handlers,
                             void *context) {
  byte_stream part = package_part(self, name);
  const char *fault = part.problem ? part.problem : xml_read(self->in, &part, handlers, context);
  stream_close(&part);
  return fault;
}

static const char *find_kind(package *self) {
  if (package_has(self, "mimetype")) {
    byte_stream part = package_part(self, "mimetype");
    stream_want(&part, sizeof self->media_type);
    memcpy(self->media_type, part.next, least(part.available, sizeof self->media_type - 1));
    stream_close(&part);
  }
  if (!package_has(self, "_rels/.rels") || !self->in->job->parsers->read_xml) return NULL;
  link_list list;
  const char *fault = links_read(&list, self, "");
  for (size_t i = 0; i < list.count && !self->main_part.length; i++)
    if (is(list.links[i].type, "officeDocument"))
      buffer_add_string(&self->main_part, list.links[i].part);
  links_free(&list);
  return self->main_part.failed ? NO_MEMORY : fault;
}

const char *package_open(package *self, input *in) {
  *self = (package){.in = in};
  whole_file file;
  const char *fault = input_whole_file(in, &file);
  if (fault || (fault = in->job->parsers->open_zip(file, &self->zip))) return fault;
  if (!(self->entries = calloc(self->zip->count + 1, sizeof *self->entries))) return NO_MEMORY;
  for (size_t i = 0; i < self->zip->count; i++)
    self->entries[i] = (package_entry){self->zip->describe(self->zip, i, &(uint64_t){0}), i};
  qsort(self->entries, self->zip->count, sizeof *self->entries, by_name);
  return find_kind(self);
}

void package_close(package *self) {
  if (self->zip) self->zip->close(self->zip);
  free(self->entries);
  buffer_free(&self->main_part);
}

/* ---- Links ---- */

static size_t folder_length(const char *path, size_t length) {
  while (length && path[length - 1] != '/') length--;
  return length;
}

static void add_unescaped(byte_buffer *path, const char *url, size_t length) {
  for (size_t i = 0; i < length; i++) {
    char byte = url[i];
    if (byte == '%' && isxdigit((uint8_t)url[i + 1]) && isxdigit((uint8_t)url[i + 2])) {
      byte = (char)strtol((char[]){url[i + 1], url[i + 2], '\0'}, NULL, 16);
      i += 2;
    }
    buffer_add(path, &byte, 1);
  }
}

static char *resolve(const char *from, const char *url) {
  byte_buffer path = {0};
  buffer_add(&path, from, *url == '/' ? 0 : folder_length(from, strlen(from)));
  for (size_t length; *url && *url != '#'; url += length) {
    length = strcspn(url, "/#");
    length += url[length] == '/';
    if (starts_with(url, "../"))
      buffer_cut(&path, path.length ? folder_length(path.bytes, path.length - 1) : 0);
    else if (*url != '/' && !starts_with(url, "./"))
      add_unescaped(&path, url, length);
  }
  if (path.failed) buffer_free(&path);
  return path.bytes;
}

void links_add(link_list *self, const char *id, const char *type, const char *target) {
  if (self->failed ||
      !text_grow(&self->links, &self->capacity, self->count + 1, sizeof(part_link))) {
    self->failed = true;
    return;
  }
  part_link link = {text_copy(id, strlen(id)), text_copy(type, strlen(type)),
                    resolve(self->from, target)};
  if (link.id && link.type && link.part) {
    self->links[self->count++] = link;
    return;
  }
  self->failed = true;
  free(link.id);
  free(link.type);
  free(link.part);
}

static bool open_relationship(void *context, const char *name, attributes given) {
  const char *type = attribute(given, "Type"), *slash = strrchr(type, '/');
  if (is(name, "Relationship") && !is(attribute(given, "TargetMode"), "External"))
    links_add(context, attribute(given, "Id"), slash ? slash + 1 : type,
              attribute(given, "Target"));
  return true;
}

const char *links_read(link_list *self, package *zip, const char *from) {
  *self = (link_list){.from = from};
  size_t folder = folder_length(from, strlen(from));
  char *name = text_format("%.*s_rels/%s.rels", (int)folder, from, from + folder);
  const char *fault = name ? NULL : NO_MEMORY;
  if (name && package_has(zip, name))
    fault = package_read_xml(zip, name, &(xml_handlers){.open = open_relationship}, self);
  free(name);
  return self->failed ? NO_MEMORY : fault;
}

/* Links are mostly wanted in the order in which they are listed. */
const part_link *links_find(link_list *self, const char *id) {
  for (size_t i = 0; i < self->count; i++) {
    size_t place = (self->last_found + i) % self->count;
    if (is(self->links[place].id, id)) return &self->links[self->last_found = place];
  }
  return NULL;
}

void links_free(link_list *self) {
  for (size_t i = 0; i < self->count; i++) {
    free(self->links[i].id);
    free(self->links[i].type);
    free(self->links[i].part);
  }
  free(self->links);
}
