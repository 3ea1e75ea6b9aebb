/* What the kernels that read text exchange with their callers. They take it a piece at a time. */
#pragma once

#include "units/traits.h"
#include "units/unicode.h"

enum {
  FM_TEXT_PIECE = 1024,  /* In bytes. */
  FM_LETTERS_A_BYTE = 5, /* U+FDFA has 15 in its three. */
  FM_TEXT_SLACK = 80,    /* The entries past an array's end that a kernel may read or spoil. */
};

typedef struct {
  size_t letters, spaces, line_feeds, returns, beyond_ascii;
  size_t wide_gaps; /* A tab or two blanks, after something visible. */
} fm_byte_counts;

/* Adds a piece's bytes to the counts. */
typedef void fm_byte_counter(const uint8_t *piece, size_t length, fm_byte_counts *counts);

#define FM_NOT_UTF8 SIZE_MAX

/* Writes a piece's first character, those beyond ASCII, and the neighbours of those. Returns their
 * number, or FM_NOT_UTF8. */
typedef size_t fm_sparse_decoder(const uint8_t *piece, size_t length, uint32_t *codes);

/* Of the characters beyond ASCII. */
typedef struct {
  size_t sorts[2 * FM_IN_USE]; /* By sort and FM_IN_USE. FM_PLAIN is not counted. */
  size_t ascii_twins;
  size_t borders; /* Between alphabets, inside a word. */
} fm_trait_counts;

/* Adds what the decoder wrote to the counts; the character before it lies at codes[-1]. Writes each
 * one's traits, or 0 for ASCII, and returns the set of their sorts. */
typedef uint32_t fm_trait_counter(const uint32_t *codes, size_t count, fm_trait_counts *counts,
                                  uint32_t *traits);

/* Only this many bytes of a line are counted, since a longer one was never wrapped. */
enum { FM_LINE_HEAD = 320 };

typedef struct {
  uint32_t start, quote_end; /* A reply's quoting lies between these. */
  uint32_t body, body_end;   /* Without the blanks at either end. */
  uint32_t end;              /* At the newline. */
  uint32_t wide_gap;         /* Past the indent, no tab or second blank comes before this. */
  uint32_t signs;            /* Those that are common in code: ( [ { < = _ */
  uint32_t continuations;    /* The bytes that start no character. */
  bool fenced;               /* It is in a block of code, or one of its fences. */
  bool is_item;              /* It starts with a list's marker. */
} fm_line;

enum { FM_MOST_LINES = 512 };

/* Writes the lines from the one at `start` on, and returns their number. `room` is FM_MOST_LINES at
 * most. It knows nothing of quoting, fences, lists, the blanks at a line's end or an indent's past
 * the 64th. */
typedef size_t fm_line_scanner(const char *text, size_t start, size_t length, size_t room,
                               fm_line *lines);

/* A letter is its code point, with these flags. */
#define FM_AFTER_BREAK 0x80000000U
#define FM_UNSPACED 0x40000000U

/* Writes a piece's letters, and returns their number. `after_break` goes on from call to call. */
typedef size_t fm_letter_folder(const uint8_t *piece, size_t length, bool *after_break,
                                uint32_t *letters);

/* Writes the ids of the words that start among these letters, and returns their number. It reads
 * FM_HEAD_LETTERS - 1 letters on either side. */
typedef size_t fm_word_namer(const uint32_t *letters, size_t count, uint32_t *ids);

/* Copies the text's first characters, pads them for a kernel, and returns their length. */
size_t fm_take_piece(const char *text, size_t length, uint8_t piece[FM_TEXT_PIECE + FM_TEXT_SLACK]);
