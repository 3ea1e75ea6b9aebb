/* Rich Text Format, version 1.9.1. */
#include "../xml.h"

#include <stdio.h>

enum { MOST_FONTS = 512, LONGEST_WORD = 32, DEFAULT_CODE_PAGE = 1252 };

static const char UNSEEN[] =
    "colortbl stylesheet info pict objdata fldinst listtable listoverridetable "
    "revtbl sp shprslt nonshppict xe tc txe pn nonesttables";
static const char ASIDES[] = "footnote annotation shptxt dptxbxtext header headerl headerr headerf "
                             "footer footerl footerr footerf";
/* They follow \*, which tells a reader to pass over what it does not know. */
static const char WRAPPERS[] = "shpinst do ud";

typedef enum { TO_TEXT, TO_NOWHERE, TO_FONTS, TO_MARKER } destination;

typedef struct {
  destination to;
  unsigned style, code_page, heading, list_level;
  long stand_ins; /* How many characters follow \u, for readers that lack it. */
  bool is_aside, is_deleted, is_hidden;
} group;

typedef struct {
  const char *at, *end;
  prose out;
  group groups[MOST_DEPTH], *top;
  struct {
    long number;
    unsigned code_page;
  } fonts[MOST_FONTS];
  size_t font_count;
  unsigned code_page;
  byte_buffer undecoded, marker;
  long to_drop;
  uint32_t high_surrogate;
  bool is_optional, has_text, follows_bullet;
  const char *fault;
} rtf_reader;

static bool is_seen(const group *self) {
  return (self->to == TO_TEXT || self->to == TO_MARKER) && !self->is_deleted && !self->is_hidden;
}

static void start_paragraph(rtf_reader *self) {
  const char *marker = buffer_string(&self->marker);
  const char *digits = marker + strcspn(marker, "0123456789");
  bool is_item = marker[strspn(marker, " \t")], is_bullet = is_item && !*digits;
  prose_gap(&self->out, is_bullet && self->follows_bullet ? GAP_LINE : GAP_PARAGRAPH);
  self->follows_bullet = is_bullet;
  if (is_item)
    prose_list_item(&self->out, self->top->list_level + 1, (unsigned)strtoul(digits, NULL, 10));
  else
    prose_heading(&self->out, self->top->heading);
  buffer_cut(&self->marker, 0);
  self->has_text = true;
}

static void add_text(rtf_reader *self, const char *text, size_t length) {
  if (!is_seen(self->top) || !length) return;
  if (self->top->to == TO_MARKER) {
    buffer_add(&self->marker, text, self->marker.length < 64 ? length : 0);
    return;
  }
  if (!self->has_text && !self->out.asides) start_paragraph(self);
  self->out.style = self->top->style;
  prose_add(&self->out, text, length);
}

/* Bytes are gathered first, since a character may take two. */
static void decode_pending(rtf_reader *self) {
  byte_buffer *bytes = &self->undecoded, text = {0};
  size_t plain = 0;
  while (plain < bytes->length && !(bytes->bytes[plain] & 0x80)) plain++;
  if (plain == bytes->length) {
    add_text(self, bytes->bytes, plain);
  } else {
    unsigned page = self->top->code_page ? self->top->code_page : self->code_page;
    char name[16];
    snprintf(name, sizeof name, "CP%u", page);
    const char *fault = decode_bytes(bytes->bytes, bytes->length,
                                     page == 10000   ? "MACINTOSH"
                                     : page == 65001 ? "UTF-8"
                                                     : name,
                                     &text);
    if (fault && self->top->to == TO_TEXT) self->fault = fault;
    add_text(self, text.bytes, text.length);
    buffer_free(&text);
  }
  if (bytes->failed) self->fault = NO_MEMORY;
  buffer_cut(bytes, 0);
}

static void add_byte(rtf_reader *self, char byte) {
  if (self->to_drop)
    self->to_drop--;
  else if (byte && is_seen(self->top))
    buffer_add(&self->undecoded, &byte, 1);
}

static void add_code(rtf_reader *self, uint32_t code) {
  uint32_t high = self->high_surrogate;
  self->high_surrogate = code >> 10 == 0x36 ? code : 0;
  if (self->high_surrogate || !code) return;
  if (high && code >> 10 == 0x37) code = 0x10000 + ((high & 0x3FF) << 10 | (code & 0x3FF));
  byte_buffer text = {0};
  buffer_add_code(&text, code);
  add_text(self, text.bytes, text.length);
  buffer_free(&text);
}

static void end_paragraph(rtf_reader *self) {
  if (!is_seen(self->top)) return;
  if (self->out.asides)
    prose_gap(&self->out, GAP_PARAGRAPH);
  else
    self->has_text = false;
}

/* ---- Control words ---- */

static unsigned code_page_of(long charset) {
  static const unsigned pages[][2] = {
      {77, 10000}, {128, 932},  {129, 949},  {134, 936},  {136, 950},  {161, 1253}, {162, 1254},
      {163, 1258}, {177, 1255}, {178, 1256}, {186, 1257}, {204, 1251}, {222, 874},  {238, 1250}};
  for (size_t i = 0; i < ELEMENTS(pages); i++)
    if (pages[i][0] == charset) return pages[i][1];
  return 0;
}

static void set_font(rtf_reader *self, long number) {
  if (self->top->to == TO_FONTS && self->font_count < MOST_FONTS)
    self->fonts[self->font_count++].number = number;
  self->top->code_page = 0;
  for (size_t i = 0; i < self->font_count; i++)
    if (self->fonts[i].number == number) self->top->code_page = self->fonts[i].code_page;
}

static bool choose_destination(rtf_reader *self, const char *word) {
  group *top = self->top;
  bool is_optional = self->is_optional;
  self->is_optional = false;
  if (is(word, "fonttbl")) {
    top->to = TO_FONTS;
  } else if (is(word, "listtext") || is(word, "pntext")) {
    top->to = TO_MARKER;
  } else if (is_among(word, ASIDES)) {
    if (!top->is_aside) prose_enter_aside(&self->out);
    top->is_aside = true;
  } else if (is_among(word, UNSEEN) || (is_optional && !is_among(word, WRAPPERS))) {
    top->to = TO_NOWHERE;
  } else {
    return false;
  }
  return true;
}

static bool add_named_character(rtf_reader *self, const char *word) {
  static const struct {
    const char *word;
    uint32_t code;
  } named[] = {{"line", '\n'},     {"tab", '\t'},      {"emdash", 0x2014},    {"endash", 0x2013},
               {"lquote", 0x2018}, {"rquote", 0x2019}, {"ldblquote", 0x201C}, {"rdblquote", 0x201D},
               {"bullet", 0x2022}, {"emspace", ' '},   {"enspace", ' '},      {"qmspace", ' '},
               {"zwj", 0x200D},    {"zwnj", 0x200C}};
  for (size_t i = 0; i < ELEMENTS(named); i++) {
    if (!is(word, named[i].word)) continue;
    add_code(self, named[i].code);
    return true;
  }
  return false;
}

static void set_style(group *self, unsigned style, bool is_on) {
  self->style = is_on ? self->style | style : self->style & ~style;
}

static void apply_word(rtf_reader *self, const char *word, long number) {
  group *top = self->top;
  if (top->to == TO_NOWHERE || choose_destination(self, word) || add_named_character(self, word))
    return;
  if (is(word, "u")) {
    add_code(self, (uint32_t)(number < 0 ? number + 0x10000 : number));
    self->to_drop = top->stand_ins;
  } else if (is(word, "plain")) {
    top->style = top->code_page = 0;
    top->is_deleted = top->is_hidden = false;
  } else if (is(word, "pard"))
    top->heading = top->list_level = 0;
  else if (is_among(word, "par cell nestcell row sect"))
    end_paragraph(self);
  else if (is(word, "uc"))
    top->stand_ins = number < 0 ? 0 : number;
  else if (is(word, "b"))
    set_style(top, STYLE_BOLD, number);
  else if (is(word, "i"))
    set_style(top, STYLE_ITALIC, number);
  else if (is(word, "deleted") || is(word, "mvf"))
    top->is_deleted = number;
  else if (is(word, "v"))
    top->is_hidden = number;
  else if (is(word, "outlinelevel"))
    top->heading = (unsigned)(number + 1) % 10;
  else if (is(word, "ilvl"))
    top->list_level = (unsigned)number % 10;
  else if (is(word, "f"))
    set_font(self, number);
  else if (is(word, "fcharset") && self->font_count)
    self->fonts[self->font_count - 1].code_page = code_page_of(number);
  else if (is(word, "ansicpg") && number > 0)
    self->code_page = (unsigned)number;
  else if (is(word, "mac"))
    self->code_page = 10000;
  else if (is(word, "upr"))
    top->is_hidden = true; /* Its \ud has the same text in Unicode. */
  else if (is(word, "ud"))
    top->is_hidden = false;
}

static bool is_word_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }
static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static void read_word(rtf_reader *self) {
  char word[LONGEST_WORD + 1] = "";
  for (size_t length = 0; is_word_letter(*self->at); self->at++)
    if (length < LONGEST_WORD) word[length++] = *self->at;
  bool is_negative = *self->at == '-' && is_digit(self->at[1]);
  self->at += is_negative;
  long number = !is_digit(*self->at);
  for (; is_digit(*self->at); self->at++)
    if (number < 100000000) number = 10 * number + (*self->at - '0');
  self->at += *self->at == ' ';
  if (is(word, "bin"))
    self->at += least((size_t)number, (size_t)(self->end - self->at));
  else if (self->to_drop && !is(word, "u") && !is(word, "uc"))
    self->to_drop--;
  else
    apply_word(self, word, is_negative ? -number : number);
}

static void read_control(rtf_reader *self) {
  char symbol = *self->at;
  if (symbol == '\'' && self->end - self->at >= 3) {
    add_byte(self, (char)strtol((char[]){self->at[1], self->at[2], '\0'}, NULL, 16));
    self->at += 3;
    return;
  }
  if (symbol == '\\' || symbol == '{' || symbol == '}')
    add_byte(self, symbol);
  else
    decode_pending(self);
  if (is_word_letter(symbol)) {
    read_word(self);
    return;
  }
  self->at += self->at < self->end;
  if (symbol == '*')
    self->is_optional = self->top->to != TO_NOWHERE;
  else if (symbol == '~')
    add_code(self, 0xA0);
  else if (symbol == '_')
    add_code(self, '-');
  else if (symbol == '\n' || symbol == '\r')
    end_paragraph(self);
}

static void read_brace(rtf_reader *self, char brace) {
  decode_pending(self);
  self->to_drop = 0;
  if (brace == '}') {
    if ((self->top--)->is_aside) prose_leave_aside(&self->out);
  } else if (self->top == self->groups + MOST_DEPTH - 1) {
    self->fault = TOO_DEEP;
  } else {
    self->top[1] = *self->top;
    (++self->top)->is_aside = false;
  }
}

static bool read_rtf(input *in) {
  const char *fault = input_hold(in);
  if (fault) return deliver_fault(in, fault);
  rtf_reader self = {.at = in->stream->next,
                     .end = in->stream->next + in->stream->available,
                     .groups = {{.stand_ins = 1}},
                     .top = self.groups,
                     .code_page = DEFAULT_CODE_PAGE};
  /* What follows the outermost group is read too, since a stray brace may have closed it. */
  while (self.at < self.end && !self.fault && !self.out.fault) {
    char byte = *self.at++;
    if (byte == '\\')
      read_control(&self);
    else if (byte == '{' || (byte == '}' && self.top > self.groups))
      read_brace(&self, byte);
    else if (byte != '\r' && byte != '\n' && byte != '}')
      add_byte(&self, byte);
  }
  decode_pending(&self);
  if (!self.fault && self.top > self.groups) self.fault = CUT_OFF;
  buffer_free(&self.undecoded);
  buffer_free(&self.marker);
  return deliver_fault(in, prose_finish(&self.out, in, self.fault));
}

static bid bid_rtf(input *in) {
  return starts_with(in->stream->next + strspn(in->stream->next, BLANKS), "{\\rtf") ? BID_MAGIC
                                                                                    : NO_BID;
}

const format rtf_format = {.name = "rtf", .bid = bid_rtf, .read = read_rtf};
