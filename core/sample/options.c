#include "sample/options.h"
#include "key/signing_key.h"
#include "logits/draw.h"

/* Past these, the race's bounds in float would overflow. */
static const double COLDEST = 1e-9, HOTTEST = 1e9;
static const double DEEPEST = 100;
/* A text that is any shorter has too few pairs to score. */
enum { SOONEST = 20 };

static flipmark_status check_ranges(const flipmark_sampler_options *options) {
  double temperature = options->temperature;
  if (temperature != 0 && !(temperature >= COLDEST && temperature <= HOTTEST))
    return FAIL(ARGUMENT, "the temperature is %g, but must be 0 or from %g to %g", temperature,
                COLDEST, HOTTEST);
  if (!(options->top_p >= 0 && options->top_p <= 1))
    return FAIL(ARGUMENT, "top-p is %g, but must be from 0 to 1, which turns it off",
                options->top_p);
  if (!(options->min_p >= 0 && options->min_p <= 1))
    return FAIL(ARGUMENT, "min-p is %g, but must be from 0, which turns it off, to 1",
                options->min_p);
  if (!(options->warm_up_bits >= 0 && options->warm_up_bits <= 1024))
    return FAIL(ARGUMENT, "the warm-up is %g bits, but must be from 0 to 1024",
                options->warm_up_bits);
  if ((unsigned)options->rule > FLIPMARK_RULE_SOFTMAX)
    return FAIL(ARGUMENT, "the rule is not a flipmark_rule");
  return FLIPMARK_OK;
}

static flipmark_status check_payload(const flipmark_key *key, int32_t payload) {
  uint32_t variants = key ? fm_key_variants(key) : 1;
  if (payload == FLIPMARK_NO_PAYLOAD && variants > 1)
    return FAIL(ARGUMENT, "this key carries a payload; give one from 0 to %u", variants - 1);
  if (payload == FLIPMARK_NO_PAYLOAD) return FLIPMARK_OK;
  if (variants == 1)
    return FAIL(ARGUMENT,
                "a payload needs a key with variants; make one, or leave the payload out");
  if ((uint32_t)payload >= variants)
    return FAIL(ARGUMENT, "the payload is %d, but this key carries 0 to %u", payload, variants - 1);
  return FLIPMARK_OK;
}

static bool can_be_steered(const flipmark_key *key) {
  return key && key->scheme->races && !key->info.seed_bits && !key->info.signs;
}

static flipmark_status check_ensure(const flipmark_key *key,
                                    const flipmark_sampler_options *options) {
  if (!(options->ensure_depth >= 0 && options->ensure_depth <= DEEPEST))
    return FAIL(ARGUMENT, "the depth of 'ensure' is %g, but must be above 0 and at most %g nats",
                options->ensure_depth, DEEPEST);
  if (!options->ensure)
    return options->ensure_depth > 0
               ? FAIL(ARGUMENT, "a depth means nothing without 'ensure'; give both, or neither")
               : FLIPMARK_OK;
  if (options->ensure < SOONEST || options->ensure > FLIPMARK_TEXT_LIMIT)
    return FAIL(ARGUMENT, "'ensure' is %u tokens, but must be from %d to %d; 200 is usual",
                options->ensure, SOONEST, FLIPMARK_TEXT_LIMIT);
  if (key && key->info.signs)
    return FAIL(ARGUMENT, "a signing key draws exactly, so it takes no 'ensure'; leave that out, "
                          "and sign short answers with 'flipmark tag'");
  if (!can_be_steered(key))
    return FAIL(ARGUMENT, "'ensure' needs a pf or gumbel key that is not undetectable; make one "
                          "with 'flipmark keygen', or leave 'ensure' out");
  if (!options->vocabulary)
    return FAIL(ARGUMENT,
                "'ensure' must tell prose from code; give the sampler the model's vocabulary");
  return FLIPMARK_OK;
}

flipmark_status fm_check_sampler_options(const flipmark_key *key,
                                         const flipmark_sampler_options *options) {
  if (key && key->scheme->recipe)
    return FAIL(ARGUMENT,
                "key %s is for detection only: it holds another engine's mark (%s); mark with that "
                "engine, or make a key with 'flipmark keygen'",
                key->id, key->info.scheme);
  if (key && key->info.signs) TRY(fm_key_check_signer(key, options->signer));
  TRY(check_ranges(options));
  TRY(check_payload(key, options->payload));
  TRY(check_ensure(key, options));
  if (!key) return FLIPMARK_OK;
  if (key->info.words && !options->vocabulary)
    return FAIL(
        ARGUMENT,
        "a word key needs to know what each token spells; give the sampler the model's vocabulary");
  if (options->rule && options->rule != key->scheme->rule)
    return FAIL(ARGUMENT, "a %s key draws by another rule; leave the rule out", key->info.scheme);
  if (fm_is_greedy(options) && !key->info.biases_logits && !options->ensure)
    return FAIL(
        UNMARKABLE,
        "%s cannot mark greedy decoding (temperature 0, top-k 1, top-p 0 or min-p 1); sample at a "
        "temperature above 0, %sor use a green-red key",
        key->info.scheme, can_be_steered(key) ? "ask for 'ensure', " : "");
  return FLIPMARK_OK;
}
