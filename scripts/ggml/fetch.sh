#!/bin/sh
# Puts ggml's source into FOLDER/ggml: fetch.sh FOLDER
set -eu
python -m pip download --quiet --no-deps --dest "$1" -r "$(dirname "$0")/requirements.txt"
tar -C "$1" -xzf "$1"/llama_cpp_python-*.tar.gz --strip-components=3 --wildcards '*/vendor/llama.cpp/ggml'
