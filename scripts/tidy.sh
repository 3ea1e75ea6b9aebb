#!/bin/sh
# Runs clang-tidy on every C and C++ source that the build or the Python module compiles.
set -eu
cmake -G Ninja -B build/python -DFLIPMARK_PYTHON=ON --log-level=WARNING >/dev/null
git ls-files '*.c' '*.cpp' | while read -r file; do
  case $file in python/*) folder=build/python ;; *) folder=build ;; esac
  echo "-p $folder $file"
done | xargs -P "$(nproc)" -L 1 clang-tidy --quiet
# The emulator includes the kernels' source, so this checks the CUDA code too.
clang-tidy --quiet tests/gpu/*.cc -- -std=c++17 -I"$PWD/core/cuda" -I"$PWD/core/noise" \
  -DTHREADS=512 -DLOGIT_TYPE=0
