/* Counters for Prometheus. They tell of other callers' verdicts, so they are the operator's. */
#pragma once

#include <flipmark.h>
#include <stdio.h>

void metrics_count_response(unsigned status);
void metrics_count_verdict(flipmark_verdict verdict);
void metrics_count_reload(bool succeeded);
void metrics_time_detection(double seconds);
void metrics_print(FILE *out);
