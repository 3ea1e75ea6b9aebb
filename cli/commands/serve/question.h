/* What the answers to texts and to files share. All that an outsider may learn of a finding is
 * chosen here. */
#pragma once

#include "effort.h"
#include "keys.h"

typedef struct {
  key_set *keys;
  bool is_operator, wants_signature;
  caller_id caller; /* An outsider has paid for one text. */
  char *body;       /* STREAM_PADDING readable bytes follow it. */
  size_t length;
  effort *work;
  /* For a file: */
  const char *name, *field;
  bool wants_text;
} question;

/* The reply's status is 0 if the caller may have this many bytes tested. */
reply question_check_cost(const question *asked, size_t bytes);
/* Waits for the turn to test them. False if the effort has stopped. */
bool question_await_turn(const question *asked, size_t bytes);
/* Why a text or ids could not be tested. The library's `cause` names key files and schemes. */
const char *question_untestable(const question *asked, const document_item *input,
                                const char *cause);
/* Prints a JSON object, and leaves it open. */
void question_print_finding(FILE *out, const question *asked, const flipmark_finding *found);
/* Prints the members that say a verdict. */
void question_print_verdict(FILE *out, const char *verdict, bool by_tag);
