/* PDF, through poppler's pdftotext. It is run and not linked, since it is under the GPL. */
#include "pdf.h"
#include "../programs.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TRAILER_BYTES = 4096 };
static const char TOO_SLOW[] =
    "pdftotext took too long over it; split it, or raise FLIPMARK_PARSER_SECONDS";

/* ---- The program ---- */

typedef struct {
  byte_source base;
  int socket;
  const char *unsent;
  size_t unsent_count;
  double deadline;
} program_source;

static void send_some(program_source *self) {
  ssize_t sent = send(self->socket, self->unsent, self->unsent_count, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent < 0 && (errno == EAGAIN || errno == EINTR)) return;
  size_t count = sent < 0 ? self->unsent_count : (size_t)sent;
  self->unsent += count;
  if (!(self->unsent_count -= count)) shutdown(self->socket, SHUT_WR);
}

static size_t read_output(byte_source *base, char *into, size_t room) {
  program_source *self = (program_source *)base;
  while (seconds_now() < self->deadline) {
    struct pollfd wanted = {self->socket, self->unsent_count ? POLLIN | POLLOUT : POLLIN, 0};
    if (poll(&wanted, 1, 100) <= 0) continue;
    if (wanted.revents & POLLOUT) send_some(self);
    if (wanted.revents == POLLOUT) continue;
    ssize_t count = read(self->socket, into, room);
    if (count >= 0 || errno != EINTR) return count < 0 ? 0 : (size_t)count;
  }
  base->problem = TOO_SLOW;
  return 0;
}

/* ---- Its output: a line for each page and each word ---- */

/* The next number in quotes. strtof would follow the locale. */
static float next_number(const char **at) {
  *at += strcspn(*at, "\"\n");
  if (**at != '"') return 0;
  float value = 0, unit = 1, sign = *++*at == '-' ? -1 : 1;
  for (bool is_fraction = false; **at > '"'; ++*at) {
    is_fraction |= **at == '.';
    if (**at < '0' || **at > '9' || value > 1e6F) continue;
    if (is_fraction)
      value += (unit /= 10) * (float)(**at - '0');
    else
      value = 10 * value + (float)(**at - '0');
  }
  *at += **at == '"';
  return sign * value;
}

typedef struct {
  size_t all, meaningless;
} character_count;

static void read_word(const char *at, byte_buffer *word, character_count *count) {
  static const char *const entities[] = {"&&amp;", "<&lt;", ">&gt;", "\"&quot;", "'&apos;"};
  buffer_cut(word, 0);
  for (size_t width; *at && *at != '<' && *at != '\n'; at += width) {
    uint32_t code;
    if (!(width = next_code(at, &code))) {
      width = 1;
      code = 0;
    }
    for (size_t i = 0; *at == '&' && i < ELEMENTS(entities); i++) {
      if (!starts_with(at, entities[i] + 1)) continue;
      code = (uint32_t)*entities[i];
      width = strlen(entities[i] + 1);
    }
    count->all++;
    count->meaningless += code < ' ' || code == 0xFFFD || (code >= 0xE000 && code < 0xF900);
    if (code > ' ') buffer_add_code(word, code);
  }
}

static const char *read_words(byte_stream *output, pdf_pages *pages, character_count *count) {
  byte_buffer word = {0};
  for (size_t length; (length = stream_line(output, 0)); stream_skip(output, length)) {
    const char *at = output->next + strspn(output->next, " ");
    if (starts_with(at, "<page ")) {
      next_number(&at);
      pdf_start_page(pages, next_number(&at));
    } else if (starts_with(at, "<word ") && pages->pages) {
      pdf_box box = {.left = next_number(&at)};
      box.top = next_number(&at);
      box.right = next_number(&at);
      box.bottom = next_number(&at);
      read_word(at + (*at == '>'), &word, count);
      if (word.length) pdf_add_word(pages, box, word.bytes, word.length);
    }
    if (count->all > MOST_TEXT) stream_stop(output, PACKED_TEXT_TOO_LONG);
  }
  pdf_end_line(pages);
  bool failed = word.failed || pages->text.failed || pages->lines.failed || pages->words.failed ||
                pages->word_text.failed;
  buffer_free(&word);
  return failed ? NO_MEMORY : output->problem;
}

static bool mentions(const byte_stream *pdf, const char *word) {
  return find_word(pdf->next, pdf->available, word);
}

static const char *extract(input *in, pdf_pages *pages) {
  /* -raw keeps the order of drawing, which follows columns better than poppler's own guess. */
  static const char *const command[] = {"pdftotext", "-raw", "-bbox", "-enc", "UTF-8",
                                        "-q",        "-",    "-",     NULL};
  const byte_stream *pdf = in->stream;
  int ends[2];
  pid_t program;
  if (!open_channel(ends)) return strerror(errno);
  int error = spawn_program(command, ends[1], true, &program);
  close(ends[1]);
  if (error) {
    close(ends[0]);
    return error != ENOENT ? strerror(error)
                           : "a PDF needs the program pdftotext; install poppler-utils (Debian) or "
                             "poppler (conda-forge, Homebrew)";
  }
  program_source source = {
      {.read = read_output}, ends[0], pdf->next, pdf->available, seconds_now() + in->job->seconds};
  byte_stream output = stream_of(&source.base);
  character_count count = {0};
  const char *fault = read_words(&output, pages, &count);
  stream_close(&output);
  close(ends[0]);
  if (fault) kill(program, SIGKILL);
  int status = reap_program(program);
  if (fault) return fault;
  if (WIFSIGNALED(status))
    return "pdftotext crashed or ran out of memory on it; print it to a new PDF";
  if (status) return mentions(pdf, "/Encrypt") ? HAS_PASSWORD : DAMAGED_FILE;
  return count.meaningless > count.all / 4
             ? "its fonts do not say which letters they draw; run OCR on it"
             : NULL;
}

/* poppler makes what it can of a file that has lost its end, and says nothing. */
static bool has_end(const byte_stream *pdf) {
  size_t length = pdf->available;
  while (length && !pdf->next[length - 1]) length--;
  size_t tail = least(length, TRAILER_BYTES);
  return find_word(pdf->next + length - tail, tail, "%%EOF");
}

static bool read_pdf(input *in) {
  pdf_pages pages = {0};
  prose out = {0};
  const char *fault = input_hold(in);
  if (!fault) fault = has_end(in->stream) ? extract(in, &pages) : CUT_OFF;
  size_t bare = fault ? 0 : pdf_write_prose(&pages, &out), count = pages.pages;
  pdf_pages_free(&pages);
  /* A scan may have a typed cover, or a stamp on each page. */
  bool is_scan = bare && 2 * bare >= count && mentions(in->stream, "/Image");
  if (is_scan && bare == count) fault = NO_TEXT;
  if ((fault = prose_finish(&out, in, fault)) || !is_scan) return deliver_fault(in, fault);
  return deliver_error(in, "",
                       "%zu of its %zu pages hold no text; if they are scans, run OCR on it first",
                       bare, count);
}

static bid bid_pdf(input *in) {
  const byte_stream *stream = in->stream;
  const char *start = find_word(stream->next, least(stream->available, 1024), "%PDF-");
  if (!start) return NO_BID;
  /* Other bytes may come first, but a text may also speak of this one. */
  return start == stream->next + strspn(stream->next, BLANKS) ? BID_MAGIC
         : has_extension(in->name, "pdf")                     ? BID_NAME
                                                              : NO_BID;
}

const format pdf_format = {.bid = bid_pdf, .read = read_pdf};
