/* Prints the probability that a chain leaves with its choice, and then accepts another token. */
#include <llama.h>
#include <stdio.h>

enum { WIDTH = 100, FIRST_ID = 2000 };

int main(int argc, char **argv) {
  struct llama_model_params settings = llama_model_default_params();
  settings.vocab_only = true;
  struct llama_model *model = argc == 2 ? llama_model_load_from_file(argv[1], settings) : NULL;
  if (!model || !llama_model_get_vocab(model)) return 1;
  struct llama_sampler *chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
  llama_sampler_chain_add(chain, llama_sampler_init_dist(1));
  llama_token_data data[WIDTH];
  for (int i = 0; i < WIDTH; i++) data[i] = (llama_token_data){.id = FIRST_ID + i};
  llama_token_data_array list = {.data = data, .size = WIDTH, .selected = -1};
  llama_sampler_apply(chain, &list);
  printf("%f\n", list.data[list.selected].p);
  llama_sampler_accept(chain, FIRST_ID + WIDTH);
  llama_sampler_free(chain);
  llama_model_free(model);
  return 0;
}
