#!/bin/sh
# Tokens a second of llama-server, with and without `flipmark wrap`.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
model=.cache/SmolLM2-135M-Instruct.gguf
for scheme in pf green-red; do
  build/flipmark keygen -o "$folder/$scheme.key" --scheme $scheme --tokenizer $model 2>/dev/null >&2
done
build/flipmark keygen -o "$folder/words.key" --words 2>/dev/null >&2
PYTHONPATH=tests/llama python -c 'import sys, toy_model; toy_model.write(sys.argv[1])' "$folder/toy.gguf"
python bench/wrap.py "$folder" $model
PYTHONPATH=tests/llama python bench/wrap_audit.py "$folder"
