# What `make` and `make demo` need. The C and C++ compilers are the system's.
name: flipmark
channels:
  - conda-forge
dependencies:
  - cmake
  - ninja
  - pkg-config
  - expat
  - jansson
  - libcurl
  - libmicrohttpd
  - libsodium
  - libutf8proc
  - libxml2-devel
  - libzip
  - pcre2
  - poco
  - poppler # Only for its program pdftotext.
  - simdjson
  - zlib
  - zlib-ng
  - zstd
  - llama.cpp ==9222 cpu*
  - python 3.12.*
  - huggingface_hub
  - numpy
  - pip
