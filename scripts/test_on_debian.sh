#!/bin/sh
# Builds with Debian's own packages alone, as root, since it installs them:
#   test_on_debian.sh detector    the command without llama.cpp, installed and run
#   test_on_debian.sh arm64       the core's tests, NEON included, under qemu-user
set -eu
PATH=/usr/sbin:/usr/bin:/sbin:/bin
folder=build/debian-$1
options="-G Ninja -B $folder --log-level=WARNING -DFLIPMARK_LLAMA=OFF -DCMAKE_COMPILE_WARNING_AS_ERROR=ON"

install_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

case $1 in
detector)
  install_packages cmake ninja-build g++ pkgconf libcurl4-openssl-dev libjansson-dev \
    libmicrohttpd-dev libpcre2-dev libsimdjson-dev libsodium-dev libutf8proc-dev \
    libexpat1-dev libpoco-dev libxml2-dev libzip-dev libzstd-dev poppler-utils zlib1g-dev
  cmake $options
  cmake --build "$folder"
  cmake --install "$folder" --prefix "$folder/installed" >/dev/null
  "$folder/installed/bin/flipmark" detect -k tests/fixtures/marks/pf.key tests/fixtures/marks/pf.txt
  ;;
arm64)
  dpkg --add-architecture arm64
  install_packages cmake ninja-build pkgconf qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
    libcmocka-dev:arm64 libjansson-dev:arm64
  PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig cmake $options \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64 \
    -DFLIPMARK_COMMAND=OFF -DFLIPMARK_TESTS=ON
  cmake --build "$folder" --target test_vectors test_full_scan test_engines test_words
  ctest --test-dir "$folder" -R 'vectors|full_scan|engines|test_words' --output-on-failure --parallel 2
  ;;
*) exit 2 ;;
esac
