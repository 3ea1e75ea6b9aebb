/* flipmark-reader, the child that parses documents. It alone links their libraries, and it is given
 * no key. */
#include "parsers.h"

#include <unistd.h>

int main(void) {
  documents_serve(STDIN_FILENO, &NATIVE_PARSERS);
  return 0;
}
