#!/bin/sh
# flipmark.ray on two local nodes, beside the command. Ray runs with no network but loopback.
set -eu
sh bench/corpus.sh
tokenizer=$(python tests/tokenizer/vocabularies.py smollm2)
cat <<'TABLE'
## Ray Data, two nodes of one core

| By the clock; by CPU time | Rows a second for each core | Share of the command's | Core-hours for 10^9 rows |
|---|--:|--:|--:|
TABLE
python tests/ray/isolated.py bench/ray_speed.py "$tokenizer"
