#include "allocate.h"
#include "command.h"
#include "common.h"
#include "interrupt.h"
#include "output.h"
#include "tokenizer/open.h"

#include <flipmark_text.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_count(const arguments *given, const char *name, uint32_t most, uint32_t *out) {
  uint64_t value = 0;
  bool valid = argument_integer(given, name, 1, most, &value);
  *out = (uint32_t)value;
  return valid;
}

static bool read_settings(const arguments *given, flipmark_key_options *options) {
  *options = (flipmark_key_options){.size = sizeof *options,
                                    .scheme = argument(given, "scheme"),
                                    .words = argument(given, "words") != NULL,
                                    .undetectable = argument(given, "undetectable") != NULL};
  return read_count(given, "context", 14, &options->context) &&
         read_count(given, "variants", 1 << 20, &options->variants) &&
         read_count(given, "seed-bits", UINT16_MAX, &options->seed_bits) &&
         read_count(given, "vocabulary", FLIPMARK_TOKEN_LIMIT, &options->vocabulary) &&
         argument_real(given, "gamma", 1.0 / 256, 255.0 / 256, &options->gamma) &&
         argument_real(given, "delta", 1e-6, 1e6, &options->delta);
}

static bool spells_tokens_in_bits(const flipmark_key_options *options) {
  return options->scheme && strcmp(options->scheme, "cgz") == 0;
}

static int write_key(const flipmark_key_options *options, const char *path) {
  flipmark_key *key = NULL;
  if (flipmark_key_generate(options, &key) || save_key_uninterrupted(key, path)) {
    flipmark_key_free(key);
    return fail("%s", flipmark_last_error());
  }
  const flipmark_key_info *info = flipmark_key_describe(key);
  fprintf(stderr, "Wrote %s %skey %s to ", info->scheme, info->words ? "word " : "", info->id);
  say_plainly("%s.\nKeep it secret, and back it up: without it, its marks cannot be found.", path);
  if (!info->fingerprint && !info->words)
    fputs("With no --words or --tokenizer, this key is for token ids only. To mark or check text,\n"
          "make a key with one of them.\n",
          stderr);
  flipmark_key_free(key);
  return EXIT_SUCCESS;
}

/* Writes both files, or neither. */
static int write_halves(const flipmark_key *key, const flipmark_key *public_half, const char *path,
                        const char *public_path) {
  if (save_key_uninterrupted(public_half, public_path)) return fail("%s", flipmark_last_error());
  if (save_key_uninterrupted(key, path)) {
    unlink(public_path);
    return fail("%s", flipmark_last_error());
  }
  fprintf(stderr, "Wrote signing key %s to ", flipmark_key_describe(key)->id);
  say_plainly("%s. Keep it secret: it marks and tags.\nPublish %s, which only verifies.", path,
              public_path);
  fputs("A signature in the words takes about 1,500 tokens. Sign shorter answers with 'flipmark "
        "tag'.\n",
        stderr);
  return EXIT_SUCCESS;
}

static int write_signing_key(flipmark_key_options options, const char *path) {
  options.signer = flipmark_ed25519();
  flipmark_key *key = NULL, *public_half = NULL;
  char *public_path = must_have(text_format("%s.pub", path));
  int status = flipmark_key_generate(&options, &key) || flipmark_key_public(key, &public_half)
                   ? fail("%s", flipmark_last_error())
                   : write_halves(key, public_half, path, public_path);
  free(public_path);
  flipmark_key_free(public_half);
  flipmark_key_free(key);
  return status;
}

static int write_key_for(const tokenizer *source, const char *name, flipmark_key_options options,
                         const char *path) {
  uint32_t vocabulary = tokenizer_vocabulary(source);
  if (options.vocabulary && options.vocabulary < vocabulary)
    return fail("--vocabulary is less than the tokenizer's %u ids; leave it out", vocabulary);
  if (!options.vocabulary && spells_tokens_in_bits(&options)) options.vocabulary = vocabulary;
  encoder *encoding = encoder_new(source);
  if (!encoding) return fail("out of memory");
  flipmark_tokenizer callback = encoder_callback(encoding);
  char *absolute = realpath(name, NULL);
  options.tokenizer = &callback;
  options.tokenizer_name = absolute ? absolute : name;
  int status = write_key(&options, path);
  free(absolute);
  encoder_free(encoding);
  return status;
}

static int run(const arguments *given) {
  const char *path = argument(given, "output"), *name = argument(given, "tokenizer");
  flipmark_key_options options;
  struct stat existing;
  if (!path || given->operand_count || strcmp(path, "-") == 0)
    return fail("name the new key's file with -o, as in 'flipmark keygen -o my.key'");
  if (!read_settings(given, &options)) return EXIT_ERROR;
  if (lstat(path, &existing) == 0)
    return fail("%s exists, and keygen never overwrites; choose another name", path);
  if ((options.words || argument(given, "public")) && name)
    return fail("a word key suits every model, so it takes no --tokenizer; leave one of them out");
  if (argument(given, "public")) return write_signing_key(options, path);
  if (options.words) return write_key(&options, path);
  if (options.vocabulary && !spells_tokens_in_bits(&options))
    return fail("only --scheme cgz takes --vocabulary; the others work with any");
  if (!name && !options.vocabulary && spells_tokens_in_bits(&options))
    return fail("cgz needs the number of token ids; give --tokenizer or --vocabulary");
  if (!name) return write_key(&options, path);

  char error[TOKENIZER_ERROR_SIZE];
  tokenizer *source = tokenizer_open(name, error);
  if (!source) return fail("%s", error);
  int status = write_key_for(source, name, options, path);
  tokenizer_close(source);
  return status;
}

const command keygen_command = {
    .name = "keygen",
    .summary = "make a secret key",
    .usage = "-o FILE (--words | --public | --tokenizer TOKENIZER) [OPTIONS]",
    .description =
        "Makes a key, which holds a secret and every setting that marking and detecting must\n"
        "share. Only you can read the file, and nothing is ever overwritten. A word key\n"
        "suits every model, and its mark survives copying. A token key suits the models of one\n"
        "--tokenizer. A --public key signs, and anyone with FILE.pub can verify. With none of\n"
        "these, the key is for token ids only.",
    .options =
        (const option_spec[]){
            {"output", 'o', "FILE", "the new key file", false},
            {"words", 0, NULL, "mark words, for any model; pf or gumbel", false},
            {"public", 0, NULL, "sign words, and write FILE.pub to verify them", false},
            {"tokenizer", 0, "NAME", "a hub name, tokenizer.json, folder or GGUF file", false},
            {"scheme", 0, "NAME", "pf (default), gumbel, green-red, unigram or cgz", false},
            {"context", 0, "N", "tokens that seed the noise (4; green-red: 1)", false},
            {"variants", 0, "N", "let the mark carry a payload below N (1)", false},
            {"undetectable", 0, NULL, "output that only the key can tell from unmarked", false},
            {"seed-bits", 0, "N", "surprisal in a seed; implies --undetectable (64)", false},
            {"gamma", 0, "X", "green lists: green share, a multiple of 1/256 (0.25)", false},
            {"delta", 0, "X", "green lists: what a green logit gains (2)", false},
            {"vocabulary", 0, "N", "cgz: the number of token ids (the tokenizer's)", false},
            {0}},
    .examples = "flipmark keygen -o words.key --words\n"
                "flipmark keygen -o signing.key --public\n"
                "flipmark keygen -o my.key --tokenizer HuggingFaceTB/SmolLM2-135M-Instruct\n"
                "flipmark keygen -o tenants.key --tokenizer model.gguf --variants 1000\n"
                "flipmark keygen -o greedy.key --tokenizer tokenizer.json --scheme green-red\n"
                "flipmark keygen -o ids.key --scheme cgz --vocabulary 49152\n",
    .run = run,
};
