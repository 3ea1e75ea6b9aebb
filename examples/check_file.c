/* cc check_file.c $(pkg-config --cflags --libs flipmark_text) && ./a.out my.key essay.docx */
#include <flipmark_text.h>
#include <stdio.h>
#include <stdlib.h>

static bool print(void *out, const flipmark_finding *finding) {
  char *json = flipmark_finding_json(finding);
  bool printed = json && fprintf(out, "%s\n", json) > 0;
  free(json);
  return printed;
}

int main(int argc, char **argv) {
  flipmark_ring *ring = NULL;
  flipmark_checker *checker = NULL;
  if (argc != 3) return fputs("give a key and a file\n", stderr), 2;
  bool failed = flipmark_ring_load(argv[1], &ring) || flipmark_checker_new(ring, NULL, &checker) ||
                flipmark_check_file(checker, argv[2], NULL, print, stdout);
  if (failed) fprintf(stderr, "%s\n", flipmark_last_error());
  flipmark_checker_free(checker);
  flipmark_ring_free(ring);
  return failed ? 2 : 0;
}
