#include "allocate.h"
#include "command.h"
#include "engines.h"
#include "fields.h"
#include "interrupt.h"
#include "load_keys.h"
#include "output.h"
#include "tokenizer/open.h"

#include <stdlib.h>
#include <string.h>

static bool read_config(const engine *source, const char *path, imported_mark *out) {
  /* The engines take the JSON itself as an argument, and an error would print it. */
  if (strchr(path, '{') && strchr(path, ':'))
    return REFUSE("give the configuration as a file, or as - for standard input: other users can "
                  "read a command's arguments");
  char *text;
  size_t length;
  if (!read_small_file(path, "the configuration", &text, &length)) return false;
  engine_config config;
  const char *problem = config_parse(text, length, source->section, &config);
  bool valid = problem ? REFUSE("cannot read the configuration %s: %s", path, problem)
                       : source->read(&config, out);
  config_free(&config);
  free(text);
  return valid;
}

static int save(const engine *source, const flipmark_key_options *options,
                const flipmark_engine_mark *mark, const char *path) {
  flipmark_key *key = NULL;
  bool failed = flipmark_key_import(options, mark, &key) || save_key_uninterrupted(key, path);
  if (!failed) {
    fprintf(stderr, "Wrote %s key %s, for detection only, to ", options->scheme,
            flipmark_key_describe(key)->id);
    say_plainly("%s.", path);
    fprintf(stderr, "It holds the engine's secret, so keep it as safe as the configuration.\n%s%s",
            source->caution,
            options->tokenizer ? "" : "With no --tokenizer, it is for token ids only.\n");
    warn_about_key(key);
  }
  flipmark_key_free(key);
  return failed ? fail("%s", flipmark_last_error()) : EXIT_SUCCESS;
}

static int run(const arguments *given) {
  const char *path = argument(given, "output"), *name = argument(given, "engine");
  const engine *source = name ? find_engine(name) : NULL;
  if (!source)
    return fail("say whose configuration it is, with --engine vllm, sglang or transformers");
  if (given->operand_count != 1 || !path || strcmp(path, "-") == 0)
    return fail("name one configuration and the new key's file, as in 'flipmark import --engine %s "
                "config.json -o my.key'",
                source->name);
  imported_mark found;
  if (!read_config(source, given->operands[0], &found)) return EXIT_ERROR;
  found.mark.size = sizeof found.mark;
  found.mark.secret = found.secret;
  flipmark_key_options options = {.size = sizeof options,
                                  .scheme = found.scheme,
                                  .context = found.context,
                                  .tokenizer_name = argument(given, "tokenizer")};
  if (!options.tokenizer_name) return save(source, &options, &found.mark, path);

  char error[TOKENIZER_ERROR_SIZE];
  tokenizer *opened = tokenizer_open(options.tokenizer_name, error);
  if (!opened) return fail("%s", error);
  encoder *encoding = must_have(encoder_new(opened));
  flipmark_tokenizer callback = encoder_callback(encoding);
  options.tokenizer = &callback;
  int status = save(source, &options, &found.mark, path);
  encoder_free(encoding);
  tokenizer_close(opened);
  return status;
}

const command import_command = {
    .name = "import",
    .summary = "make a key that detects another engine's watermark",
    .usage = "--engine ENGINE CONFIG -o FILE --tokenizer TOKENIZER",
    .description =
        "Turns an engine's own watermark configuration, in JSON, into a key for detection. For\n"
        "vLLM and SGLang, CONFIG holds what --watermark-config takes. For transformers, it is a\n"
        "generation_config.json with a SynthID watermarking_config, and the key finds only marks\n"
        "made on a CPU. - reads standard input. Only you can read the new file, and nothing is\n"
        "ever overwritten. With no --tokenizer, the key is for token ids only.",
    .options = (const option_spec[]){{"engine", 0, "NAME", "vllm, sglang or transformers", false},
                                     {"output", 'o', "FILE", "the new key file", false},
                                     {"tokenizer", 0, "NAME",
                                      "a hub name, tokenizer.json, folder or GGUF file", false},
                                     {0}},
    .examples =
        "flipmark import --engine vllm watermark.json -o vllm.key --tokenizer tokenizer.json\n"
        "flipmark import --engine transformers generation_config.json -o ids.key\n",
    .run = run,
};
