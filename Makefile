# Every target installs what it needs into .env, from conda-forge.
ENV := $(CURDIR)/.env
MODEL := .cache/SmolLM2-135M-Instruct.gguf
TUNED := $(ENV)/.llama-tuned
export PATH := $(ENV)/bin:$(PATH)

CONFIGURE = cmake -G Ninja -DCMAKE_PREFIX_PATH=$(ENV) --log-level=WARNING
STRICT = -DFLIPMARK_TESTS=ON -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
QUICK = -DCMAKE_C_FLAGS_RELEASE=-O1 -DCMAKE_CXX_FLAGS_RELEASE=-O1
# Older releases of ThreadSanitizer cannot start where addresses are widely randomized.
UNDER_TSAN = FLIPMARK_BUILD=build/threaded TSAN_OPTIONS=halt_on_error=1 setarch -R
SIDE_BY_SIDE = $(MAKE) --jobs=2 --no-print-directory
PIP_INSTALL = $(ENV)/bin/python -m pip install --quiet --root-user-action=ignore
SOURCES = $(shell git ls-files '*.c' '*.cc' '*.cpp' '*.cu' '*.cuh' '*.h')

.PHONY: all demo install strict sanitized threaded package wheel test fuzz format bench clean
.PHONY: tune lint lint-c lint-python

all: $(ENV)/.build-ready $(TUNED)
	$(CONFIGURE) -B build
	MAKEFLAGS= cmake --build build

demo: $(ENV)/.build-ready
	+$(SIDE_BY_SIDE) all $(MODEL)
	@scripts/demo.sh build/flipmark $(MODEL)

PREFIX ?= /usr/local
install: all
	cmake --install build --prefix $(PREFIX)

strict: $(ENV)/.test-ready
	$(CONFIGURE) -B build $(STRICT)
	cmake --build build

sanitized: SANITIZERS = address,undefined
threaded: SANITIZERS = thread
threaded: ONLY = --target flipmark_command test_threads
sanitized threaded: $(ENV)/.test-ready
	$(CONFIGURE) -B build/$@ $(STRICT) -DFLIPMARK_SANITIZE=$(SANITIZERS) $(QUICK)
	cmake --build build/$@ $(ONLY)

package: $(ENV)/.test-ready
	$(PIP_INSTALL) --no-build-isolation --no-deps --force-reinstall .

wheel: $(ENV)/.test-ready
	python scripts/make_wheel.py

# Two parts run at a time, the longest first. Suites that share a folder in .cache share a part.
TEST_PARTS = $(addprefix test-,product engines sanitized core threaded)
ENGINE_SUITES = $(addprefix tests/,engines eval gpu ray vllm vllm_server)
.PHONY: $(TEST_PARTS)

test: strict sanitized threaded
	+$(SIDE_BY_SIDE) $(TUNED) package $(MODEL)
	+$(SIDE_BY_SIDE) --output-sync $(TEST_PARTS)

test-product:
	OMP_NUM_THREADS=1 python -m pytest tests $(addprefix --ignore=,$(ENGINE_SUITES))

test-engines:
	python -m pytest $(ENGINE_SUITES)

test-sanitized:
	ctest --test-dir build/sanitized --output-on-failure
	FLIPMARK_BUILD=build/sanitized python -m pytest tests/command

test-core:
	ctest --test-dir build --output-on-failure

test-threaded:
	$(UNDER_TSAN) build/threaded/test_threads
	$(UNDER_TSAN) python -m pytest $(addprefix tests/command/test_,calibrate.py serve.py verdicts.py)

SECONDS ?= 60
fuzz: $(ENV)/.test-ready
	CC=clang CXX=clang++ $(CONFIGURE) -B build/fuzz -DFLIPMARK_TESTS=ON -DFLIPMARK_LLAMA=OFF \
	  -DFLIPMARK_SANITIZE=fuzzer-no-link,address,undefined $(QUICK)
	PYTHONPATH=tests/tokenizer python tests/fuzz/run.py $(SECONDS) $(TARGETS)

lint: strict
	+$(SIDE_BY_SIDE) --output-sync lint-c lint-python

lint-c:
	clang-format --dry-run --Werror $(SOURCES)
	scripts/tidy.sh

lint-python:
	ruff format --check .
	ruff check .
	mypy --strict --ignore-missing-imports python scripts

format: $(ENV)/.test-ready
	clang-format -i $(SOURCES)
	ruff format .

bench: strict package $(TUNED) $(MODEL)
	bench/run.sh

clean:
	rm -rf build dist

define install_packages
scripts/environment.sh $(ENV) $(filter %.yml,$^)
$(PIP_INSTALL) $(addprefix -r ,$(filter %.txt,$^))
touch $(ENV)/.build-ready $@
endef

$(ENV)/.build-ready: environment.yml requirements-build.txt
	$(install_packages)

$(ENV)/.test-ready: environment.yml environment-test.yml requirements-build.txt requirements-test.txt
	$(install_packages)

$(TUNED): environment.yml $(wildcard scripts/ggml/*)
$(TUNED) tune: | $(ENV)/.build-ready
	scripts/ggml/tune.sh $(ENV)
	touch $(TUNED)

.cache/%.gguf: | $(ENV)/.build-ready
	python scripts/convert_model.py HuggingFaceTB/$* $@
