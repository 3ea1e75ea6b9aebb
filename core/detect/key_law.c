#include "detect/key_law.h"

fm_law fm_law_of(const flipmark_key *key) {
  const fm_engine *engine = &key->engine;
  if (key->scheme->score == FM_SCORE_GREEN) return fm_coin_law(1, key->info.gamma);
  if (engine->layers) return fm_coin_law((double)engine->layers, engine->chance);
  if (key->scheme->score == FM_SCORE_PHILOX && engine->mix > 0) return fm_blend_law(engine->mix);
  return fm_gamma_law(MAX(key->info.bits, 1));
}

fm_scoring fm_scoring_of(const flipmark_key *key, uint32_t variant) {
  return (fm_scoring){&key->secret,   variant, key->info.context, fm_key_green_limit(key),
                      key->info.bits, 0,       &key->engine};
}
