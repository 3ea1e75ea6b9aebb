#include "wire.h"
#include "common.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

/* So that a child from another version is an error, and no misreading. */
enum { WIRE_VERSION = 0x666D0001, END_OF_TASK = 100 };

bool wire_send(int socket, const void *bytes, size_t count) {
  for (const char *at = bytes; count;) {
    ssize_t sent = send(socket, at, count, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent <= 0) return false;
    at += sent;
    count -= (size_t)sent;
  }
  return true;
}

static bool receive(int socket, char *into, size_t count) {
  while (count) {
    ssize_t got = recv(socket, into, count, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    into += got;
    count -= (size_t)got;
  }
  return true;
}

/* ---- Tasks ---- */

enum { TASK_STRINGS = 5 };

typedef struct {
  uint64_t version, size, length, seconds, can_seek, is_listed, with_prompts, is_upload;
  uint64_t string_sizes[TASK_STRINGS]; /* With the NUL. 0 for NULL. */
} task_head;

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(sizeof(int))];
} enclosure;

bool wire_send_task(int socket, const task *work) {
  const document_options *options = &work->options;
  const char *strings[TASK_STRINGS] = {work->source, work->name, options->format, options->field,
                                       options->encoding};
  task_head head = {WIRE_VERSION,          work->size,         work->length,
                    work->seconds,         work->can_seek,     work->is_listed,
                    options->with_prompts, options->is_upload, {0}};
  for (size_t i = 0; i < TASK_STRINGS; i++)
    head.string_sizes[i] = strings[i] ? strlen(strings[i]) + 1 : 0;
  byte_buffer out = {0};
  buffer_add(&out, &head, sizeof head);
  for (size_t i = 0; i < TASK_STRINGS; i++) buffer_add(&out, strings[i], head.string_sizes[i]);

  enclosure enclosed;
  memset(&enclosed, 0, sizeof enclosed);
  struct iovec part = {out.bytes, out.length};
  struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
  if (work->descriptor >= 0) {
    message.msg_control = &enclosed;
    message.msg_controllen = sizeof enclosed;
    enclosed.header.cmsg_len = CMSG_LEN(sizeof(int));
    enclosed.header.cmsg_level = SOL_SOCKET;
    enclosed.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&enclosed.header), &work->descriptor, sizeof(int));
  }
  ssize_t sent = -1;
  while (!out.failed && (sent = sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 && errno == EINTR)
    continue;
  bool done = sent > 0 && wire_send(socket, out.bytes + sent, out.length - (size_t)sent) &&
              wire_send(socket, work->bytes, work->length);
  buffer_free(&out);
  return done;
}

bool wire_receive_task(int socket, task *work, char **storage) {
  task_head head;
  enclosure enclosed;
  struct iovec part = {&head, sizeof head};
  struct msghdr message = {.msg_iov = &part,
                           .msg_iovlen = 1,
                           .msg_control = &enclosed,
                           .msg_controllen = sizeof enclosed};
  ssize_t got;
  while ((got = recvmsg(socket, &message, 0)) < 0 && errno == EINTR) continue;
  if (got <= 0 || (message.msg_flags & MSG_CTRUNC) ||
      !receive(socket, (char *)&head + got, sizeof head - (size_t)got) ||
      head.version != WIRE_VERSION)
    return false;
  *work = (task){.length = head.length,
                 .descriptor = -1,
                 .size = head.size,
                 .can_seek = head.can_seek,
                 .is_listed = head.is_listed,
                 .seconds = (unsigned)head.seconds,
                 .options = {.with_prompts = head.with_prompts, .is_upload = head.is_upload}};
  if (CMSG_FIRSTHDR(&message)) {
    memcpy(&work->descriptor, CMSG_DATA(&enclosed.header), sizeof(int));
    fcntl(work->descriptor, F_SETFD, FD_CLOEXEC);
  }
  size_t total = head.length;
  for (size_t i = 0; i < TASK_STRINGS; i++) total += head.string_sizes[i];
  char *at = *storage = malloc(total + 1);
  if (!at || !receive(socket, at, total)) return false;
  const char **strings[TASK_STRINGS] = {&work->source, &work->name, &work->options.format,
                                        &work->options.field, &work->options.encoding};
  for (size_t i = 0; i < TASK_STRINGS; at += head.string_sizes[i++])
    *strings[i] = head.string_sizes[i] ? at : NULL;
  work->bytes = at;
  return true;
}

/* ---- Items ---- */

enum { SOURCE, BODY, PROMPT, PAGES, MARKUPS, ITEM_PARTS };

typedef struct {
  uint64_t bytes_read;
  uint32_t kind, sizes[ITEM_PARTS], named, version;
} item_head;

void wire_add_item(byte_buffer *out, const document_item *item) {
  item_head head = {.kind = END_OF_TASK, .version = WIRE_VERSION};
  const void *parts[ITEM_PARTS] = {0};
  if (item) {
    head.kind = item->kind;
    head.named = item->named;
    head.bytes_read = item->bytes_read;
    size_t body_size = item->message ? strlen(item->message) : item->length;
    head.sizes[BODY] = (uint32_t)(body_size * (item->ids ? sizeof *item->ids : 1));
    head.sizes[SOURCE] = (uint32_t)strlen(item->source);
    head.sizes[PROMPT] = item->prompt ? (uint32_t)strlen(item->prompt) : 0;
    head.sizes[PAGES] = (uint32_t)(item->page_count * sizeof *item->page_starts);
    head.sizes[MARKUPS] = (uint32_t)(item->markup_count * sizeof *item->markups);
    parts[BODY] = item->ids ? (void *)item->ids : item->message ? item->message : item->text;
    parts[SOURCE] = item->source;
    parts[PROMPT] = item->prompt;
    parts[PAGES] = item->page_starts;
    parts[MARKUPS] = item->markups;
  }
  buffer_add(out, &head, sizeof head);
  for (size_t i = 0; i < ITEM_PARTS; i++) buffer_add(out, parts[i], head.sizes[i]);
}

static bool is_one_line(const char *text) {
  for (const char *at = text; *at; at++)
    if ((uint8_t)*at < ' ') return false;
  return is_utf8(text, strlen(text));
}

static bool is_next_offset(const document_item *item, uint32_t offset, uint32_t *last) {
  bool fits = offset >= *last && offset <= item->length && (item->text[offset] & 0xC0) != 0x80;
  *last = offset;
  return fits;
}

static bool is_sound(const document_item *item) {
  if (!is_one_line(item->source) || (item->message && !is_one_line(item->message)) ||
      (item->prompt && !is_utf8(item->prompt, strlen(item->prompt))))
    return false;
  if (!item->text) return !item->page_count && !item->markup_count;
  uint32_t page = 0, mark = 0;
  for (size_t i = 0; i < item->page_count; i++)
    if (!is_next_offset(item, item->page_starts[i], &page)) return false;
  for (size_t i = 0; i < item->markup_count; i++) {
    const flipmark_markup *each = &item->markups[i];
    if (!is_next_offset(item, each->offset, &mark) || each->text[sizeof each->text - 1])
      return false;
  }
  return is_utf8(item->text, item->length);
}

wire_result wire_read_item(byte_stream *stream, document_item *item) {
  item_head head;
  if (!stream_want(stream, sizeof head)) return WIRE_BROKEN;
  memcpy(&head, stream->next, sizeof head);
  stream_skip(stream, sizeof head);
  if (head.version != WIRE_VERSION) return WIRE_BROKEN;
  if (head.kind == END_OF_TASK) return WIRE_END;
  void *parts[ITEM_PARTS] = {0};
  bool whole = head.kind <= ITEM_SKIPPED;
  for (size_t i = 0; whole && i < ITEM_PARTS; i++) {
    if (i > BODY && !head.sizes[i]) continue;
    whole =
        stream_want(stream, head.sizes[i]) && (parts[i] = text_copy(stream->next, head.sizes[i]));
    if (whole) stream_skip(stream, head.sizes[i]);
  }
  *item = (document_item){.source = parts[SOURCE],
                          .prompt = parts[PROMPT],
                          .page_starts = parts[PAGES],
                          .page_count = head.sizes[PAGES] / sizeof *item->page_starts,
                          .markups = parts[MARKUPS],
                          .markup_count = head.sizes[MARKUPS] / sizeof *item->markups,
                          .named = head.named,
                          .bytes_read = head.bytes_read};
  if (head.kind == ITEM_TEXT) {
    item->text = parts[BODY];
    item->length = head.sizes[BODY];
  } else if (head.kind == ITEM_IDS) {
    item->ids = parts[BODY];
    item->length = head.sizes[BODY] / sizeof *item->ids;
  } else {
    item->message = parts[BODY];
  }
  if (whole && is_sound(item)) {
    item->kind = (item_kind)head.kind;
    return WIRE_ITEM;
  }
  document_item_free(item);
  return WIRE_BROKEN;
}
