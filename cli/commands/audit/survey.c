#include "survey.h"
#include "allocate.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_FAILURES = 3 };

/* They ask for long answers in a model's own words, since only a choice can carry a mark. */
static const char *const QUESTIONS[MOST_QUESTIONS] = {
    "Write a story of about 400 words about a lighthouse keeper who gets an unexpected visitor.",
    "Write a long, friendly letter to a neighbour who is moving abroad.",
    "In several paragraphs, discuss whether small towns should close their centres to cars.",
    "Write a long blog post about what learning to cook teaches a person.",
    "Describe at length an imaginary market in a city by the sea.",
    "I am nervous about starting a new job. Give me detailed advice for my first month.",
    "Write a long review of an invented novel about two rival gardeners.",
    "Write a speech of five paragraphs for the opening of a village library.",
    "Tell a long bedtime story about a fox who wants to see the ocean.",
    "Write an essay of about 400 words on why people collect things.",
    "Write a long diary entry by someone on the first day of a train journey.",
    "In several paragraphs, compare living alone with living with friends.",
    "Invent a festival, and describe its history and customs in detail.",
    "Write a long column that defends being bored now and then.",
    "Plan a rainy weekend for a family of four, and explain each choice.",
    "Write a long scene in which two old friends repair a boat.",
};

typedef struct {
  survey *plan;
  const endpoint *server;
  atomic_size_t next, done, failures;
} shared_work;

/* False if there is nothing more to ask. */
static bool ask_next(shared_work *work) {
  size_t index = work->next++, count = work->plan->trial_count;
  if (index >= count || work->failures >= MOST_FAILURES) return false;
  trial *mine = &work->plan->trials[index];
  mine->text = endpoint_ask(work->server, &mine->request, &mine->problem);
  work->failures += !mine->text;
  if (isatty(STDERR_FILENO)) fprintf(stderr, "\rAsked %zu of %zu", ++work->done, count);
  return true;
}

static void *keep_asking(void *work) {
  while (ask_next(work)) continue;
  return NULL;
}

static void lay_out(survey *self) {
  size_t ways = 2 * self->temperature_count;
  self->trial_count = self->questions * ways;
  self->trials = must_have(calloc(self->trial_count, sizeof *self->trials));
  for (size_t i = 0; i < self->trial_count; i++)
    self->trials[i] =
        (trial){.request = {QUESTIONS[i / ways], self->temperatures[i % ways / 2], i % 2},
                .question = i / ways};
}

void survey_run(survey *self, const endpoint *server) {
  lay_out(self);
  shared_work work = {.plan = self, .server = server};
  ask_next(&work); /* A wrong address or token costs one request. */
  if (!work.failures) {
    pthread_t *helpers = must_have(calloc(self->threads, sizeof *helpers));
    size_t started = 0;
    while (started + 1 < self->threads &&
           pthread_create(&helpers[started], NULL, keep_asking, &work) == 0)
      started++;
    keep_asking(&work);
    while (started) pthread_join(helpers[--started], NULL);
    free(helpers);
  }
  if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

void survey_free(survey *self) {
  for (size_t i = 0; i < self->trial_count; i++) {
    free(self->trials[i].text);
    free(self->trials[i].problem);
  }
  free(self->trials);
}
