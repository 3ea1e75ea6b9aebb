/* Continues a prompt with llama.cpp, under the mark.
 *
 *   cc llama.c $(pkg-config --cflags --libs flipmark_llama) -o continue
 *   ./continue my.key model.gguf "Once upon a time" */
#include <flipmark_llama.h>
#include <llama.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TOKENS = 200 };

static void stop_on(const char *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", error);
  exit(2);
}

int main(int argc, char **argv) {
  stop_on(argc == 4 ? NULL : "give a key, a GGUF model and a prompt");
  flipmark_key *key;
  stop_on(flipmark_key_load(argv[1], &key) ? flipmark_last_error() : NULL);

  llama_backend_init();
  struct llama_model *model = llama_model_load_from_file(argv[2], llama_model_default_params());
  stop_on(model ? NULL : "cannot load the model");
  struct llama_context_params settings = llama_context_default_params();
  settings.n_threads = settings.n_threads_batch = 1;
  struct llama_context *context = llama_init_from_model(model, settings);
  stop_on(context ? NULL : "cannot make a context");
  const struct llama_vocab *vocab = llama_model_get_vocab(model);

  struct llama_sampler *chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
  llama_sampler_chain_add(chain, llama_sampler_init_min_p(0.05F, 1));
  llama_sampler_chain_add(chain, llama_sampler_init_temp(0.8F));
  stop_on(flipmark_llama_attach(chain, vocab, key, NULL)); /* In place of the dist sampler. */

  llama_token ids[MOST_TOKENS];
  int count = llama_tokenize(vocab, argv[3], (int)strlen(argv[3]), ids, MOST_TOKENS, true, false);
  stop_on(count > 0 ? NULL : "the prompt is empty or too long");
  for (int written = 0; written < MOST_TOKENS; written++, count = 1) {
    stop_on(llama_decode(context, llama_batch_get_one(ids, count)) ? "cannot decode" : NULL);
    ids[0] = llama_sampler_sample(chain, context, -1);
    if (llama_vocab_is_eog(vocab, ids[0])) break;
    char piece[256];
    int length = llama_token_to_piece(vocab, ids[0], piece, sizeof piece, 0, false);
    if (length > 0) fwrite(piece, 1, (size_t)length, stdout);
  }

  /* A draw that failed has ended the text early, and this is where it says so. */
  flipmark_receipt receipt = {.size = sizeof receipt};
  stop_on(flipmark_llama_receipt(chain, &receipt));
  fprintf(stderr, "\n%s, log10 p = %.1f\n", flipmark_verdict_name(receipt.verdict),
          receipt.log10_p);

  llama_sampler_free(chain);
  llama_free(context);
  llama_model_free(model);
  flipmark_key_free(key);
  return receipt.verdict == FLIPMARK_MARKED ? 0 : 1;
}
