#!/bin/sh
# Gives an environment's llama.cpp the vector instructions of this CPU: tune.sh PREFIX [CMAKE OPTIONS]
set -eu
prefix=$(realpath "$1")
shift
here=$(dirname "$0")
[ "$(uname -sm)" = "Linux x86_64" ] || exit 0
if [ ! -e "$prefix/lib/libggml-base.so.0.12.0" ]; then
  echo "$here/requirements.txt names the source for ggml 0.12.0, which $prefix does not have" >&2
  exit 1
fi
echo "Building llama.cpp's CPU code for this machine" >&2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! {
  "$here/fetch.sh" "$scratch" &&
    cmake -G Ninja -S "$here" -B "$scratch/build" -DGGML_SOURCE="$scratch/ggml" \
      -DCMAKE_INSTALL_PREFIX="$prefix" "$@" &&
    cmake --build "$scratch/build" --target install
} >"$scratch/log" 2>&1; then
  tail -n 12 "$scratch/log" >&2
  echo "That failed, so models run without AVX, and slowly. 'make tune' tries again." >&2
  exit 0
fi
# Installing another llama.cpp puts this link back, so that it never meets code built for this one.
ln -sf libggml-tuned.so "$prefix/lib/libggml.so.0"
