#!/bin/sh
# `flipmark detect` from JSON Lines to verdicts, beside tokenizers 1.x and vLLM's detector.
set -eu
sh bench/corpus.sh
PYTHONPATH=tests/command exec python bench/detect.py "$(python tests/tokenizer/vocabularies.py smollm2)" \
  "$(python tests/tokenizer/vocabularies.py qwen2)"
