#include "output.h"
#include "serve.h"

#ifdef WITHOUT_MICROHTTPD
int serve_run(const arguments *given) {
  (void)given;
  return fail("this flipmark was built without libmicrohttpd, which 'serve' needs; install it "
              "with its headers and build again, as 'make' does");
}
#endif

static const option_spec options[] = {
    {"key", 'k', "PATH", "a key, or a folder of keys; repeat it for more", true},
    {"tokenizer", 0, "NAME", "use this copy of a key's tokenizer; may repeat", true},
    {"alpha", 0, "P", "the false-positive rate of a verdict (1e-6)", false},
    {"model", 'm', "FILE", "a GGUF model that helps to find the mark sooner", false},
    {"queue", 0, "N", "requests that may wait for the model (16)", false},
    {"host", 0, "ADDRESS", "where to listen (127.0.0.1)", false},
    {"port", 0, "N", "0 picks a free one (8080)", false},
    {"token-file", 0, "FILE", "holds the operator's token (made beside the first key)", false},
    {"signing-key", 0, "FILE", "signs results; made if missing (beside the first key)", false},
    {"rate", 0, "N", "texts a minute for each caller without the token (60)", false},
    {"proxied", 0, NULL, "tell callers apart by the end of X-Forwarded-For", false},
    {"max-bytes", 0, "N", "the largest request in JSON (1048576)", false},
    {"max-file-bytes", 0, "N", "the largest file (--max-bytes if given, or 20971520)", false},
    {"max-seconds", 0, "N", "of work, for a request without the token (5; 30 with -m)", false},
    {"timeout", 0, "SECONDS", "the time to send a request in (10)", false},
    {"threads", 'j', "N", "threads to use (one for each core)", false},
    {NULL, 0, NULL, NULL, false},
};

const command serve_command = {
    .name = "serve",
    .summary = "offer the detector as a web page and an HTTP service",
    .usage = "-k KEY [OPTIONS]",
    .description =
        "Serves a page at /, POST /v1/detect for texts and POST /v1/detect-file for files;\n"
        "/openapi.json describes them. A caller gets the verdict alone, under a rate limit; with\n"
        "the operator's token come the p-value and the spans. Results can be signed, for\n"
        "'flipmark verify'. No text is logged or written.\n"
        "\n"
        "SIGHUP reloads the keys and the token. SIGTERM finishes the requests in hand.",
    .options = options,
    .examples = "flipmark serve -k my.key\n"
                "flipmark serve -k keys/ --port 9000 --proxied --rate 20\n",
    .run = serve_run,
};
