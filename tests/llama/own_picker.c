/* A llama.cpp program with no sampler, which `wrap` must stop: own_picker MODEL. */
#include <llama.h>
#include <stdio.h>

int main(int argc, char **argv) {
  if (argc < 2) return 1;
  struct llama_model *model = llama_model_load_from_file(argv[1], llama_model_default_params());
  struct llama_context *context =
      model ? llama_init_from_model(model, llama_context_default_params()) : NULL;
  if (!context || llama_decode(context, llama_batch_get_one(&(llama_token){9}, 1))) return 1;
  const float *logits = argc > 2 ? llama_get_logits(context) : llama_get_logits_ith(context, -1);
  printf("token %d\n", logits[1] > logits[0]);
  llama_free(context);
  llama_model_free(model);
  return 0;
}
