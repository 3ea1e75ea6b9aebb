/* A response that has been judged, and waits to be logged and counted. */
#pragma once

#include "../mark.h"

#include <audit.h>

typedef struct {
  audit_response numbers;
  char summary[MARK_ERROR_SIZE + 256]; /* For stderr. "" until the response is judged. */
  char line[AUDIT_LINE_SIZE];
  size_t length;
} report;

/* `request` gives the model and the settings, and says whether it was refused. No slot is -1. */
void report_judge(report *self, const mark *response, audit_response request, llama_seq_id slot);
void report_send(report *self);
