#!/bin/sh
# `generate` and `detect --model` beside a native llama.cpp and transformers, on one thread.
# With FLIPMARK_BACKEND=avx2, all three are held to AVX2.
set -eu
: "${FLIPMARK_DATA:?name the folder that holds web.jsonl}"
folder=$PWD/.cache/ggml
native=$folder/native ours=
options=-DGGML_NATIVE=ON
[ -d "$folder/ggml" ] || { mkdir -p "$folder" && scripts/ggml/fetch.sh "$folder"; }

if [ "${FLIPMARK_BACKEND:-}" = avx2 ]; then
  export ATEN_CPU_CAPABILITY=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2 ONEDNN_MAX_CPU_ISA=AVX2
  native=$folder/native-avx2 ours=$folder/tuned-avx2/lib/libggml-tuned.so
  options=-DGGML_NATIVE=OFF
  stock=$(dirname "$(command -v llama-bench)")/../lib
  if [ ! -e "$ours" ]; then
    mkdir -p "$(dirname "$ours")"
    ln -sf "$stock"/libggml-base.so* "$stock"/libggml-vulkan.so* "$stock"/libvulkan.so* \
      "$stock"/libstdc++.so* "$stock"/libgomp.so* "$(dirname "$ours")"
    scripts/ggml/tune.sh "$folder/tuned-avx2" "-DFEATURES=AVX2;FMA;F16C;BMI2"
  fi
fi

# All of llama.cpp's arithmetic is in ggml, which is built here by its own rules.
printf 'cmake_minimum_required(VERSION 3.21)\nproject(native C CXX)\nadd_subdirectory(ggml)\n' \
  >"$folder/CMakeLists.txt"
cmake -G Ninja -S "$folder" -B "$native" -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON \
  -DGGML_LLAMAFILE=ON -DCMAKE_C_FLAGS=-w -DCMAKE_CXX_FLAGS=-w $options >/dev/null 2>&1
cmake --build "$native" >/dev/null

export OMP_NUM_THREADS=1 HF_HUB_DISABLE_PROGRESS_BARS=1
exec python bench/models.py "$native/ggml/src/libggml.so.0" "$ours" "$@"
