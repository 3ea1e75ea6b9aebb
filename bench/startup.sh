#!/bin/sh
# One short text through the command, from the start of the process to its end.
set -eu
: "${FLIPMARK_DATA:?name the folder that holds web.jsonl}"
PYTHONPATH=tests/tokenizer exec python bench/startup.py
