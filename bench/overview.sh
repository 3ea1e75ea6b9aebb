#!/bin/sh
# Every feature through every interface, on small and large inputs.
set -eu
: "${FLIPMARK_DATA:?name the folder that holds web.jsonl}"
bench/corpus.sh
export OMP_NUM_THREADS=1 HF_HUB_DISABLE_PROGRESS_BARS=1
PYTHONPATH=bench:tests/tokenizer exec python -m overview "$@"
