/* In a build without llama.cpp no proxy opens, so the other functions never get one. */
#include "output.h"
#include "proxy.h"

proxy *proxy_open(const proxy_options *options) {
  fail(
      "this flipmark was built without llama.cpp, so it cannot run %s; leave --model out, or build "
      "it again where CMake can find llama.cpp",
      options->path);
  return NULL;
}

void proxy_set_prompt(proxy *self, const char *prompt) {
  (void)self;
  (void)prompt;
}

flipmark_status proxy_attach(proxy *self, flipmark_detector *detector) {
  (void)self;
  (void)detector;
  return FLIPMARK_ERROR_MODEL;
}

void proxy_close(proxy *self) { (void)self; }
