#!/bin/sh
printf "## What is found in synthetic text\n\n"
build/bench_power
printf "\n## Spans\n\n"
exec build/bench_spans
