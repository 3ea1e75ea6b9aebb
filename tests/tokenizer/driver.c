/* Runs the tokenizer for tests and benchmarks: tokenizer_driver (ids | ends | time) NAME.
 *
 * Standard input holds texts, each after its length. `ids` answers with the vocabulary's size, then
 * each text's count and ids; `ends` adds the ends. All are 32-bit words. `time` prints the CPU
 * seconds that opening and encoding took, the number of tokens and the sum of their ids. */
#include <tokenizer/open.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void stop(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(2);
}

static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

typedef struct text {
  struct text *next;
  char *bytes; /* With no room after them, so that a sanitizer sees a read past the end. */
  uint32_t length;
} text;

static text *read_texts(void) {
  text *first = NULL, **last = &first;
  for (uint32_t length; fread(&length, sizeof length, 1, stdin) == 1; last = &(*last)->next) {
    char *bytes = malloc(length ? length : 1);
    if (!bytes || !(*last = malloc(sizeof **last))) stop("out of memory");
    if (fread(bytes, 1, length, stdin) != length) stop("the input is cut short");
    **last = (text){NULL, bytes, length};
  }
  return first;
}

static void write_number(size_t number) { fwrite(&(uint32_t){(uint32_t)number}, 4, 1, stdout); }

int main(int argc, char **argv) {
  if (argc != 3) stop("usage: tokenizer_driver (ids | ends | time) NAME");
  bool with_ends = !strcmp(argv[1], "ends"), timed = !strcmp(argv[1], "time");
  char error[TOKENIZER_ERROR_SIZE];
  double start = cpu_seconds();
  tokenizer *source = tokenizer_open(argv[2], error);
  if (!source) stop(error);
  double opening = cpu_seconds() - start;
  text *texts = read_texts();
  if (!timed) write_number(tokenizer_vocabulary(source));

  start = cpu_seconds();
  encoder *worker = encoder_new(source);
  if (!worker) stop("out of memory");
  flipmark_tokenizer callback = encoder_callback(worker);
  size_t count = 0, sum = 0;
  for (const text *next = texts; next; next = next->next) {
    flipmark_tokens tokens;
    const char *failure = callback.encode(worker, next->bytes, next->length, with_ends, &tokens);
    if (failure) stop(failure);
    count += tokens.count;
    for (size_t i = 0; i < tokens.count; i++) sum += (size_t)tokens.ids[i];
    if (timed) continue;
    write_number(tokens.count);
    fwrite(tokens.ids, sizeof *tokens.ids, tokens.count, stdout);
    if (with_ends) fwrite(tokens.ends, sizeof *tokens.ends, tokens.count, stdout);
  }
  if (timed) printf("%f %f %zu %zu\n", opening, cpu_seconds() - start, count, sum);

  for (text *next; texts; texts = next) {
    next = texts->next;
    free(texts->bytes);
    free(texts);
  }
  encoder_free(worker);
  tokenizer_close(source);
  return 0;
}
