/* In a build without llama.cpp no model_reader opens, so the other functions never get one. */
#include "model_reader.h"
#include "output.h"

model_reader *model_reader_open(const model_reader_options *options) {
  fail(
      "this flipmark was built without llama.cpp, so it cannot run %s; leave --model out, or build "
      "it again where CMake can find llama.cpp",
      options->path);
  return NULL;
}

void model_reader_set_prompt(model_reader *self, const char *prompt) {
  (void)self;
  (void)prompt;
}

flipmark_status model_reader_attach(model_reader *self, flipmark_detector *detector) {
  (void)self;
  (void)detector;
  return FLIPMARK_ERROR_MODEL;
}

void model_reader_close(model_reader *self) { (void)self; }
