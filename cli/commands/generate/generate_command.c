#include "generate.h"
#include "output.h"

#ifdef WITHOUT_LLAMA
int generate_run(const arguments *given) {
  (void)given;
  return fail("this flipmark was built without llama.cpp, which 'generate' needs; install "
              "llama.cpp with its headers and build again, as 'make' does");
}
#endif

static const option_spec options[] = {
    {"key", 'k', "FILE", "the key to mark with", false},
    {"unmarked", 0, "RULE", "use no key, and decode by 'pf' or 'softmax'", false},
    {"model", 'm', "FILE", "a GGUF model", false},
    {"max-tokens", 'n', "N", "the longest answer (default 256)", false},
    {"temperature", 0, "T", "default 0.8; 0 needs --ensure or a green list", false},
    {"top-k", 0, "K", "keep the K likeliest tokens (default: all)", false},
    {"top-p", 0, "P", "keep the likeliest tokens, up to a total of P", false},
    {"min-p", 0, "P", "keep tokens at least P times as likely as the first", false},
    {"seed", 0, "S", "get the same answer each time", false},
    {"ensure", 0, "N", "spend quality to be detectable by token N, at any temperature", false},
    {"ensure-depth", 0, "NATS", "how far below the best token --ensure may go", false},
    {"payload", 0, "N", "the number to carry, for a key made with --variants", false},
    {"system", 0, "TEXT", "a system message", false},
    {"raw", 0, NULL, "continue the prompt as it is, with no chat template", false},
    {"reasoning-end", 0, "TEXT", "the receipt judges what follows this (default: the model's)",
     false},
    {"prompts", 0, "FILE", "answer each row of JSON Lines or CSV, and print JSON", false},
    {"field", 0, "NAME", "the member or column with the prompt (default 'prompt')", false},
    {"encoding", 0, "NAME", "of the prompts, if they are not UTF-8", false},
    {"parallel", 0, "N", "answers to write at once (default: up to 32)", false},
    {"threads", 't', "N", "default: one for each core, up to OMP_NUM_THREADS", false},
    {"json", 0, NULL, "print the answer and its receipt as one JSON object", false},
    {"ids", 0, NULL, "add the answer's token ids to the JSON", false},
    {NULL, 0, NULL, NULL, false},
};

const command generate_command = {
    .name = "generate",
    .summary = "have a GGUF model write marked text",
    .usage = "-k KEY -m MODEL [OPTIONS] PROMPT",
    .description =
        "Writes the model's answer on stdout as it comes, and then a receipt on stderr that says\n"
        "whether the mark can be detected. A short or forced answer has too few choices to carry\n"
        "one. A PROMPT of - is read from standard input.",
    .options = options,
    .examples = "flipmark generate -k my.key -m model.gguf \"Why is the sky blue?\" > answer.txt\n"
                "flipmark generate -k my.key -m model.gguf --prompts questions.jsonl > out.jsonl\n"
                "flipmark generate -k users.key --payload 42 -m model.gguf \"Tell me a story\"\n"
                "flipmark generate --unmarked softmax -m model.gguf --raw \"Once upon a time\"\n",
    .run = generate_run,
};
