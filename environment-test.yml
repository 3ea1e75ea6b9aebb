# What `make test`, `make lint` and `make bench` add to environment.yml.
name: flipmark
channels:
  - conda-forge
dependencies:
  - cmocka
  - clang-22 22.1.*
  - clang-format 22.1.*
  - clang-tools 22.1.*
  - ruff
  - mypy
  - types-pyyaml
  - python-build
  - scikit-build-core
  - pydantic
  - pynacl
  - pytest
  - hypothesis
  - blake3
  - mpmath
  - scipy
  - matplotlib-base
  - markdown-it-py
  - pandas
  - openpyxl
  - python-docx
  - zstandard
  - httpx
  - openai
  - curl
  - jq
  - wrk
  - pytorch-cpu
  - tokenizers
  - transformers
