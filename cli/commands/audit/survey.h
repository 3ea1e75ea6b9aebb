/* Puts the fixed questions to an endpoint, in every way. */
#pragma once

#include "endpoint.h"

enum { MOST_QUESTIONS = 16, MOST_TEMPERATURES = 8 };

typedef struct {
  chat_request request;
  size_t question;      /* From 0. */
  char *text, *problem; /* Neither is set if the survey was given up first. */
  /* Once the text has been tested: */
  bool is_tested, is_found;
  size_t tokens;
} trial;

typedef struct {
  uint64_t questions, threads;
  double temperatures[MOST_TEMPERATURES];
  size_t temperature_count;
  trial *trials;
  size_t trial_count;
} survey;

/* Fills in the trials. It gives up if the first request fails, or a few later ones. */
void survey_run(survey *self, const endpoint *server);
void survey_free(survey *self);
