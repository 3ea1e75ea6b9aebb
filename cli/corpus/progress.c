#include "progress.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
static const double FIRST_DELAY = 0.25;

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

progress_bar progress_start(const document_reader *reader) {
  return (progress_bar){
      .reader = reader, .wanted = isatty(STDERR_FILENO), .due = seconds() + FIRST_DELAY};
}

void progress_show(progress_bar *bar, size_t texts, uint64_t bytes) {
  if (!bar->wanted || (!bar->measured && seconds() < bar->due)) return;
  if (!bar->measured) bar->total_bytes = documents_total_bytes(bar->reader);
  bar->measured = bar->visible = true;
  char gauge[BAR_WIDTH + 16] = "";
  if (bar->total_bytes) {
    double done = fmin(1, (double)bytes / (double)bar->total_bytes);
    int filled = (int)(done * BAR_WIDTH);
    snprintf(gauge, sizeof gauge, "[%.*s%*s] %3.0f%%  ", filled, "##############################",
             BAR_WIDTH - filled, "", floor(100 * done));
  }
  fprintf(stderr, "\r%s%zu texts, %.1f MB\033[K", gauge, texts, (double)bytes / 1e6);
}

void progress_hide(progress_bar *bar) {
  if (bar->visible) fputs("\r\033[K", stderr);
  bar->visible = false;
}
