/* A message (MIME): each body, and each attachment. */
#include "mail.h"
#include "../hash_set.h"
#include "common.h"
#include "html.h"

#include <ctype.h>
#include <stdio.h>

/* ---- Bodies ---- */

typedef struct {
  input *in;
  /* The last plain body. It waits to see whether the next part is the same text in HTML. */
  byte_buffer plain;
  bool plain_waits;
  unsigned parts;
} mail_reader;

/* Slides over the last eight letters, so that wrapping, punctuation and markup do not count. */
static bool add_letter(uint64_t *window, char byte) {
  bool is_letter = (byte & 0x80) || isalpha((uint8_t)byte);
  if (is_letter) *window = *window << 8 | (uint8_t)(byte | 0x20);
  return is_letter;
}

/* Whether `whole` says nearly all that `part` does. */
static bool covers(const byte_buffer *whole, const byte_buffer *part) {
  hash_set seen = hash_set_for(whole->length);
  uint64_t window = 0;
  size_t count = 0, missing = 0;
  for (size_t i = 0; i < whole->length; i++)
    if (add_letter(&window, whole->bytes[i])) hash_set_add(&seen, window);
  window = 0;
  for (size_t i = 0; i < part->length; i++) {
    if (!add_letter(&window, part->bytes[i])) continue;
    count++;
    missing += !hash_set_has(&seen, window);
  }
  free(seen.bits);
  return missing <= count / 5;
}

static void release_plain(mail_reader *self) {
  if (self->plain_waits)
    deliver_whole(self->in, "",
                  (document_item){.kind = ITEM_TEXT,
                                  .text = text_copy(self->plain.bytes, self->plain.length),
                                  .length = self->plain.length});
  self->plain_waits = false;
}

/* CRLF becomes LF. In flowed text (RFC 3676), a line that ends with a space goes on. */
static void add_lines(byte_buffer *out, const char *text, const mail_part *part) {
  bool is_flowed = is_among(part->format, "flowed");
  while (*text) {
    text += is_flowed && *text == ' ';
    size_t length = strcspn(text, "\n"), end = length - (length && text[length - 1] == '\r');
    bool goes_on =
        is_flowed && end && text[end - 1] == ' ' && !(end == 3 && starts_with(text, "--"));
    buffer_add(out, text, end - (goes_on && is_among(part->delsp, "yes")));
    if (text[length] && !goes_on) buffer_add(out, "\n", 1);
    text += length + (text[length] != '\0');
  }
}

/* Programs that call any text ASCII mostly write UTF-8. */
static const char *charset_of(const mail_reader *self, const mail_part *part) {
  if (*part->charset && !is_among(part->charset, "us-ascii ascii unknown-8bit"))
    return part->charset;
  return self->in->job->options->encoding;
}

static const char *read_plain_body(mail_reader *self, const mail_part *part) {
  release_plain(self);
  buffer_cut(&self->plain, 0);
  const char *charset = charset_of(self, part), *fault = NULL;
  byte_buffer text = {0};
  if (charset)
    fault = decode_bytes(part->body, part->length, charset, &text);
  else
    buffer_add(&text, part->body, least(part->length, MOST_TEXT + 1));
  const char *bytes = buffer_string(&text);
  if (text.length > MOST_TEXT) fault = PACKED_TEXT_TOO_LONG;
  if (!fault && !is_utf8(bytes, text.length)) fault = NOT_UTF8;
  if (!fault && strlen(bytes) < text.length) fault = HOLDS_NUL;
  if (!fault && strstr(bytes, "-----BEGIN PGP MESSAGE-----")) fault = HAS_PASSWORD;
  if (!fault) add_lines(&self->plain, bytes + byte_order_mark(bytes, text.length), part);
  if (text.failed || self->plain.failed) fault = NO_MEMORY;
  self->plain_waits = !fault && strspn(buffer_string(&self->plain), BLANKS) < self->plain.length;
  buffer_free(&text);
  return fault;
}

/* Plain text keeps more of a mark, but a reader sees the HTML. So that is read if it says more. */
static const char *read_html_body(mail_reader *self, const mail_part *part) {
  enum { STUB = 200 /* "This message needs HTML." */ };
  prose page = {0};
  byte_buffer body = {0};
  buffer_add(&body, part->body, part->length);
  const char *fault =
      body.failed ? NO_MEMORY
                  : html_add_page(&page, self->in, body.bytes, body.length, charset_of(self, part));
  buffer_free(&body);
  if (!fault && !page.fault && covers(&self->plain, &page.body.text) &&
      covers(&self->plain, &page.notes.text)) {
    prose_free(&page);
    return NULL;
  }
  if (!fault && (self->plain.length < STUB || covers(&page.body.text, &self->plain)))
    self->plain_waits = false;
  release_plain(self);
  return prose_finish(&page, self->in, fault);
}

/* ---- Parts ---- */

static void read_attachment(mail_reader *self, const mail_part *part) {
  static const char *const extensions[][2] = {{"text/html", ".html"},
                                              {"text/csv", ".csv"},
                                              {"application/json", ".json"},
                                              {"message/rfc822", ".eml"}};
  const char *extension = "";
  for (size_t i = 0; i < ELEMENTS(extensions); i++)
    if (!strcmp(part->type, extensions[i][0])) extension = extensions[i][1];
  char place[1024];
  if (*part->file_name)
    snprintf(place, sizeof place, "/%s", part->file_name);
  else
    snprintf(place, sizeof place, "/part-%u%s", self->parts, extension);
  release_plain(self);
  if (starts_with(part->type, "image/") && *part->content_id &&
      !is_among(part->disposition, "attachment") && part->length < 50000) {
    deliver_skip(self->in, place, "it is a small picture in the body, such as a logo");
  } else if (strstr(part->type, "pkcs7-signature") || strstr(part->type, "pgp-signature")) {
    deliver_skip(self->in, place, "it is a signature");
  } else if (strstr(part->type, "pkcs7-mime")) {
    deliver_error(self->in, place, "it is sealed with S/MIME; open it, and save its text");
  } else {
    plain_source source = plain_source_of(part->body, part->length, -1);
    input inner = {.name = place + 1,
                   .format_name = strcmp(part->type, "message/rfc822") ? NULL : "eml",
                   .encoding = starts_with(part->type, "text/") ? charset_of(self, part) : NULL,
                   .size = part->length,
                   .is_listed = true};
    read_inner(self->in, place, inner, &source.base);
  }
}

static void visit_part(void *context, const mail_part *part) {
  mail_reader *self = context;
  input *in = self->in;
  self->parts++;
  if (in->job->stopped || !reading_count_member(in->job)) return;
  bool is_body = !*part->file_name && !is_among(part->disposition, "attachment");
  if (is_body && !strcmp(part->type, "text/plain"))
    deliver_fault(in, read_plain_body(self, part));
  else if (!is_body || strcmp(part->type, "text/html") != 0)
    read_attachment(self, part);
  else if (!in->job->parsers->read_html)
    deliver_missing(in, "HTML");
  else
    deliver_fault(in, read_html_body(self, part));
}

static bool read_mail(input *in) {
  if (!in->job->parsers->read_mail) return deliver_missing(in, "mail");
  mail_reader self = {.in = in};
  in->is_listed = true; /* It may hold several texts. */
  const char *fault = input_hold(in);
  if (!fault)
    fault = in->job->parsers->read_mail(in->stream->next, in->stream->available, visit_part, &self);
  release_plain(&self);
  buffer_free(&self.plain);
  return deliver_fault(in, fault);
}

size_t mail_field_name(const char *line) {
  size_t length = 0;
  while (line[length] > ' ' && line[length] < 0x7F && line[length] != ':') length++;
  return line[length] == ':' ? length : 0;
}

/* A letter that a model wrote may start with "Subject:" and "To:", but not with these. */
static bid bid_mail(input *in) {
  const char *line = in->stream->next;
  if (has_extension(in->name, "eml mht mhtml") && mail_field_name(line)) return BID_NAME;
  size_t fields = 0, technical = 0, addressed = 0;
  for (size_t length; *line && *line != '\r' && *line != '\n'; line += *line == '\n') {
    if ((length = mail_field_name(line)))
      fields++;
    else if (!fields || (*line != ' ' && *line != '\t'))
      return NO_BID;
    technical += is_listed(
        line, length,
        "MIME-Version Content-Transfer-Encoding Message-ID Received Return-Path Content-Type");
    addressed += is_listed(line, length, "From To Subject Date MIME-Version Received");
    line += strcspn(line, "\n");
  }
  return technical && addressed && fields > 1 ? BID_CONTENT : NO_BID;
}

const format mail_format = {.name = "eml", .bid = bid_mail, .read = read_mail};
