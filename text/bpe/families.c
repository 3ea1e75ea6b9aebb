/* The names and patterns are facts from llama.cpp's llama-vocab.cpp. Where it only approximates a
 * model's tokenizer.json (no NFC; Kimi's and Tekken's capitals and marks; Cohere's numbers), the
 * rows follow the original, since that is how the model learnt to write. */
#include "families.h"

#include "split.h"

#define LINE_END "[\\r\\n]"
#define EACH_NUMBER "\\p{N}"
#define DEEPSEEK_EAST u8"[\u4E00-\u9FA5\u0800-\u4E00\uAC00-\uD7FF]+"
/* Letters with a case, but for those that its list lacks. */
#define DEEPSEEK_LETTERS                                                                           \
  u8"\\s?(?:(?![\u0560-\u0588\u10C7-\u10FF\u1C80-\u1C8F\u2D00-\u2D2F\uA790-\uA7FF\uAB30-\uAB6F"    \
  u8"\U00010570-\U000105BF\U00016E40-\U0001DFFF])[\\p{Lu}\\p{Ll}\\p{Lt}])+"
#define DEEPSEEK_SIGNS u8"\\s?[!-/:-~\uFF01-\uFF0F\uFF1A-\uFF5E\u2018-\u201F\u3000-\u3002]+"
#define AFMOE_EAST                                                                                 \
  u8"[\u4E00-\u9FFF\u3400-\u4DBF\u8C48-\uFAFF\u3040-\u30FF\uFF65-\uFF9F\u2F00-\u2FDF"              \
  u8"\u0E40-\u0EFF\u1780-\u17FF\u1000-\u109F\u1100-\u11FF]+"
#define YOUTU_EAST                                                                                 \
  u8"[\uAC00-\uD7A3\u3131-\u318E]+|[\uFF01\u2026\u201C\u201D\u2018\u2019\u2014\uFF1A\uFF1B\uFF0C"  \
  u8"\u3001-\u303F\uFE30-\uFE4F]+|[\u3105-\u312F]+|" PATTERN_EAST
#define SEED_CODER                                                                                 \
  PATTERN_CONTRACTION "|" PATTERN_LEAD "\\p{L}+|\\p{N}| ?[^\\s\\p{L}\\p{N}]+|" PATTERN_SPACES
#define EXAONE_MOE                                                                                 \
  PATTERN_CONTRACTION "|" PATTERN_LEAD "(?:\\p{L}\\p{M}*(?: \\p{L}\\p{M}*)*)+|\\p{N}|"             \
                      " ?[^\\s\\p{L}\\p{N}]+[\\r\\n/]?|" PATTERN_SPACES

static const family families[] = {
    {"gpt-2 phi-2 roberta-bpe jais trillion granite-docling exaone4 gigachat a.x-4.0 mellum "
     "jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code",
     .steps = {PATTERN_GPT2}},
    {"mpt olmo modern-bert", {PATTERN_GPT2}, .composes = true},
    {"smollm starcoder refact codeshell exaone minerva-7b mellum2",
     {PATTERN_GPT2},
     .digits_first = true},
    {"command-r", {PATTERN_GPT2}, .digits_first = true, .composes = true},
    {"llama3 llama-v3 llama-bpe falcon3 falcon-h1 lfm2 midm-2.0 jina-v5-nano glm4 glm5",
     {PATTERN_LLAMA3},
     .whole_words = true},
    {"dbrx smaug-bpe chatglm-bpe", .steps = {PATTERN_LLAMA3}},
    {"minicpm5", {PATTERN_TRIPLES, PATTERN_LLAMA3}, .whole_words = true},
    {"qwen2 deepseek-r1-qwen f2llmv2", {PATTERN_QWEN2}, .composes = true},
    {"stablelm2 hunyuan solar-open grok-2 megrez kormo domyn-edge bailingmoe bailingmoe2 llada-moe",
     .steps = {PATTERN_QWEN2}},
    {"laguna", .steps = {"[^\\n]+|[\\n]+", PATTERN_QWEN2}},
    {"qwen35", {PATTERN_QWEN35}, .composes = true},
    {"tekken pixtral nemotron-3.5-embed", {PATTERN_TEKKEN}, .whole_words = true},
    {"gpt-4o llama4 inkling2 granite-embed-multi-97m", {PATTERN_O200K}, .whole_words = true},
    {"kanana2 talkie", .steps = {PATTERN_O200K}},
    {"minimax-m2", {PATTERN_O200K}, .composes = true},
    {"tiny_aya cohere2moe", .steps = {PATTERN_THOUSANDS, PATTERN_O200K}},
    {"kimi-k2", {PATTERN_KIMI}, .whole_words = true},
    {"deepseek-v3 hunyuan-dense hy_v4 joyai-llm",
     .steps = {PATTERN_TRIPLES, PATTERN_EAST, PATTERN_DEEPSEEK}},
    {"deepseek-llm", .steps = {LINE_END, (DEEPSEEK_LETTERS), DEEPSEEK_SIGNS, "(?<!\\s)\\s+$",
                               DEEPSEEK_EAST, "\\p{N}+"}},
    {"deepseek-coder",
     .steps = {LINE_END, "\\s?\\p{L}+", "\\s?\\p{P}+", DEEPSEEK_EAST, EACH_NUMBER}},
    {"afmoe", .steps = {"\\p{N}+", PATTERN_THOUSANDS, AFMOE_EAST, PATTERN_DEEPSEEK}},
    {"falcon", .steps = {"[\\p{P}$+<=>^~|`]+", PATTERN_GPT2, "[0-9][0-9][0-9]"}},
    {"bloom poro-chat gpt3-finnish", .steps = {PATTERN_BLOOM}},
    {"viking", .steps = {PATTERN_BLOOM, EACH_NUMBER}},
    {"seed-coder", .steps = {SEED_CODER}},
    {"exaone-moe", .steps = {EXAONE_MOE}},
    {"youtu", {YOUTU_EAST, PATTERN_CASED(PATTERN_CONTRACTION "?", "\\p{N}")}, .whole_words = true},
    {"gemma4 sarvam-moe domyn-small granite-embed-multi-311m", .steps = {NULL}},
};

const family *family_named(slice name) {
  for (size_t i = 0; i < LENGTH_OF(families); i++)
    for (const char *at = families[i].names; *at; at += *at == ' ') {
      slice listed = {(const uint8_t *)at, strcspn(at, " ")};
      if (slice_equals(listed, name)) return &families[i];
      at += listed.length;
    }
  return NULL;
}
