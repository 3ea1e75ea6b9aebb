#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  char text[24];
} real_text;

/* What "%.12g" gives. printf would take a tenth of a short text's whole check. */
real_text text_of_real(double value);

#ifdef __cplusplus
}
#endif
