/* Megabytes a second of the clean-up and the word splitter, on the texts of a JSON Lines file, by
 * their `lang`:  bench_units FILE... */
#include "stopwatch.h"
#include "units/passes.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
  const json_t *texts;
  const fm_backend *backend;
  fm_passes passes;
  fm_words words;
  enum { TOKEN_FORMS, WORD_FORMS, SPLIT, JOBS } job;
} work;

static void run(void *context) {
  work *on = context;
  for (size_t i = 0; i < json_array_size(on->texts); i++) {
    const char *text = json_string_value(json_array_get(on->texts, i));
    size_t length = json_string_length(json_array_get(on->texts, i));
    if (on->job == TOKEN_FORMS) MUST(fm_passes_make(&on->passes, on->backend, text, length, false));
    if (on->job == WORD_FORMS)
      MUST(fm_passes_make_for_words(&on->passes, on->backend, text, length, false));
    if (on->job == SPLIT) MUST(fm_words_split(&on->words, on->backend, text, length));
  }
}

static void read_texts(const char *path, json_t *groups) {
  FILE *file = fopen(path, "r");
  if (!file) return perror(path);
  for (json_t *row; (row = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(row)) {
    const char *lang = json_string_value(json_object_get(row, "lang")), *name = lang ? lang : path;
    if (!json_object_get(groups, name)) json_object_set_new(groups, name, json_array());
    json_array_append(json_object_get(groups, name), json_object_get(row, "text"));
  }
  fclose(file);
}

int main(int count, char **paths) {
  json_t *groups = json_object(), *texts;
  for (int i = 1; i < count; i++) read_texts(paths[i], groups);
  work on = {0};
  MUST(fm_backend_choose(&on.backend));
  printf("| Texts, on %s | Clean-up for tokens | For words | Splitting |\n|---|--:|--:|--:|\n",
         on.backend->name);
  const char *name;
  json_object_foreach(groups, name, texts) {
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(texts); i++)
      bytes += json_string_length(json_array_get(texts, i));
    on.texts = texts;
    printf("| %s |", name);
    for (on.job = TOKEN_FORMS; on.job < JOBS; on.job++)
      printf(" %.0f |", (double)bytes / time_calls(run, &on, 2));
    printf("\n");
  }
  fm_passes_free(&on.passes);
  fm_words_free(&on.words);
  json_decref(groups);
  return 0;
}
