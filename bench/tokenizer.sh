#!/bin/sh
# The tokenizer beside tokenizers 1.x.
set -eu
bench/corpus.sh
FLIPMARK_CACHE=off PYTHONPATH=tests/tokenizer python bench/tokenizer_speed.py
