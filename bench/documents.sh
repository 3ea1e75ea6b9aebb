#!/bin/sh
# A folder of .docx beside python-docx, and a compressed corpus beside its two halves.
set -eu
sh bench/corpus.sh
exec python bench/documents.py .cache/corpus.jsonl "$(python tests/tokenizer/vocabularies.py smollm2)"
