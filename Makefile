# `make demo` and `make test` install whatever they need. docs/development.md lists the rest.
SHELL := bash
PYTHON ?= python3
VENV ?= .venv
FUZZ_SECONDS ?= 600
OLD_TENSORFLOW ?= tensorflow==2.18.*

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

PACKAGES := g++ git python3-dev python3-venv libhwy-dev libfast-float-dev libfarmhash-dev \
	libisal-dev libzstd-dev zlib1g-dev libbz2-dev liblzma-dev libutf8proc-dev nlohmann-json3-dev \
	libgtest-dev iproute2
# Debian 12 and 13 both have this one.
CLANG := clang++-19
CLANG_PACKAGES := clang-19 libclang-rt-19-dev

SOURCES := $(shell find include src python cmake -type f -not -name '*.pyc') CMakeLists.txt
CXX_FILES := $(shell find include src tests bench examples -name '*.cc' -o -name '*.h' -o -name '*.c')
OLD_VENV := build/old-tensorflow-$(firstword $(shell echo '$(OLD_TENSORFLOW)' | cksum))
ONNXRUNTIME := build/onnxruntime-1.16
TRITON_VENV := build/triton
ARCHIVES := $(abspath build/archives)
BUILD := build/release
BUILT := $(BUILD)/.installed
# Python compiles the modules that are used, which are few of those installed.
INSTALL := $(BIN)/pip install --quiet --no-compile
PYTEST := pytest -q -n auto --maxprocesses 4 --dist worksteal
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test setup lint format manual bench wheel test-cpp test-python test-integrations \
	test-old-tensorflow test-requirements test-asan test-tsan test-slow wheel-aarch64 sdist test-wheel test-posix \
	test-macos-compiles test-installs test-floors fuzz fuzz-short clean
.NOTPARALLEL:

demo: $(VENV)/.tensorflow $(BUILT)
	$(BIN)/python examples/demo.py

test: test-cpp test-python

setup: $(VENV)/.test $(VENV)/.bench $(BUILT)

# The virtual environment, and in it the requirements of one extra of pyproject.toml.
$(BIN)/python:
	scripts/system-packages $(PACKAGES)
	$(PYTHON) -m venv $(VENV)

$(VENV)/.%: pyproject.toml | $(BIN)/python
	scripts/system-packages $(PACKAGES)
	$(INSTALL) tomli
	$(BIN)/python -c 'import tomli; p = tomli.load(open("$<", "rb"))["project"]; \
		print(*p["dependencies"], *p["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(INSTALL) -r $@.txt
	touch $@

# torchrec asks for the CUDA build of fbgemm. These versions go with the tests' PyTorch.
$(VENV)/torchrec-installed: $(VENV)/.test
	$(INSTALL) --no-deps 'torchrec==1.8.*' 'fbgemm-gpu-cpu==1.8.*'
	touch $@

# One optimised build serves the package, the C++ tests and clang-tidy.
$(BUILT): $(VENV)/.build $(SOURCES)
	$(INSTALL) --no-deps --no-build-isolation --force-reinstall --config-settings=build-dir=$(BUILD) \
		$(addprefix --config-settings=cmake.define.,ROWCAST_TESTS=ON $(DEFINES)) .
	touch $@

test-cpp: $(BUILT)
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure

# The oldest ONNX Runtime that the op serves. Its tests are skipped where there is no micromamba.
$(ONNXRUNTIME):
	if command -v micromamba > /dev/null; then scripts/conda-prefix $@ onnxruntime-cpp=1.16; fi

test-python: $(VENV)/torchrec-installed $(ONNXRUNTIME) $(BUILT)
	cmake --build $(BUILD)
	$(PYTEST) -m 'not slow and not integration'

# These start whole trainers, clusters and stores, whose start-up takes most of their time.
test-integrations: $(VENV)/torchrec-installed $(BUILT)
	$(PYTEST) -m 'integration and not slow'

# Triton needs NumPy 1, so it has an environment of its own.
$(TRITON_VENV)/.installed: | $(BIN)/python
	$(PYTHON) -m venv $(TRITON_VENV)
	$(TRITON_VENV)/bin/pip install --quiet nvidia-pytriton 'onnxruntime==1.16.*' 'numpy<2'
	touch $@

# Files over 4 GiB, a 1 GB shuffle, a million differential cases, Triton, a half-hour soak, and
# every other way to build.
test-slow: $(VENV)/.test $(TRITON_VENV)/.installed $(BUILT)
	pytest -q -m slow --timeout 3600
	$(MAKE) test-installs test-floors wheel-aarch64 test-macos-compiles test-posix

$(OLD_VENV)/.installed: | $(BIN)/python
	$(PYTHON) -m venv $(OLD_VENV)
	$(OLD_VENV)/bin/pip install --quiet --no-compile '$(OLD_TENSORFLOW)' \
		pytest pytest-timeout pytest-xdist hypothesis tqdm
	touch $@

# Only the downloads of the tests, so that CI can compile meanwhile.
test-requirements: $(VENV)/torchrec-installed $(VENV)/.tensorflow $(VENV)/.lint $(VENV)/.manual $(OLD_VENV)/.installed $(ONNXRUNTIME)

# The same built op library, under an older TensorFlow.
test-old-tensorflow: $(OLD_VENV)/.installed $(BUILT)
	rm -rf $(OLD_VENV)/lib/python*/site-packages/rowcast
	cp -r $(VENV)/lib/python*/site-packages/rowcast $(OLD_VENV)/lib/python*/site-packages/
	$(OLD_VENV)/bin/pytest -q -n auto --maxprocesses 4 tests/python/test_tf_*.py

# Kernels are half of a sanitized build, so leave out those that this machine cannot run.
UNUSED_TARGETS := $(if $(shell grep -m1 avx512f /proc/cpuinfo),,-DHWY_DISABLED_TARGETS=HWY_AVX3+HWY_AVX3_DL)
# Not -O0, at which Clang's ASan misaligns the stack for AVX-512 arguments.
ASAN_FLAGS := -O1 -fsanitize-address-outline-instrumentation

# $(call sanitized,folder,sanitizers,options,targets,compiler flags)
define sanitized
	scripts/system-packages $(CLANG_PACKAGES)
	cmake -S . -B build/$(1) -G Ninja -DCMAKE_C_COMPILER=$(subst ++,,$(CLANG)) -DCMAKE_CXX_COMPILER=$(CLANG) -DCMAKE_BUILD_TYPE=Sanitized \
		-DCMAKE_CXX_FLAGS='$(5) -gline-tables-only $(UNUSED_TARGETS)' \
		-DROWCAST_TESTS=ON -DROWCAST_SANITIZE=$(2) $(3)
	cmake --build build/$(1) --target $(4)
endef

test-asan: $(VENV)/.build
	$(call sanitized,asan,address$(,)undefined,-DROWCAST_FUZZ=ON,rowcast_tests,$(ASAN_FLAGS))
	ctest --test-dir build/asan --output-on-failure -j 2

test-tsan: $(VENV)/.build
	$(call sanitized,tsan,thread,,rowcast_tests,-O0)
	ctest --test-dir build/tsan --output-on-failure -j 2 -R 'Reading|Passes|Archives|Threads|Remote|CInterface'

fuzz: FUZZ_OPTIONS = -max_total_time=$(FUZZ_SECONDS)
fuzz-short: FUZZ_OPTIONS = -seed=1 -runs=400
fuzz fuzz-short: $(VENV)/.build
	$(call sanitized,asan,address$(,)undefined,-DROWCAST_FUZZ=ON,fuzzers,$(ASAN_FLAGS))
	scripts/fuzz build/asan $(FUZZ_OPTIONS)

lint: $(VENV)/.lint $(VENV)/.tensorflow $(ONNXRUNTIME) $(BUILT)
	ruff check .
	ruff format --check .
	mypy
	scripts/lint-workflows
	clang-format --dry-run --Werror $(CXX_FILES)
	scripts/tidy build/release $(filter-out %.h,$(CXX_FILES))

format: $(VENV)/.lint
	ruff check --fix-only .
	ruff format .
	clang-format -i $(CXX_FILES)

# A broken link fails it.
manual: $(VENV)/.manual
	mkdocs build

bench: $(VENV)/.bench $(BUILT)
	$(BIN)/python bench/run.py $(BENCH)

# On Debian the libraries' sources come from its mirror. Elsewhere the build downloads them.
$(ARCHIVES):
	if command -v apt-get > /dev/null; then scripts/source-archives $@.part && mv $@.part $@; fi

# These put in dist/ a manylinux_2_28 wheel that needs only glibc, one for Arm, and the sources.
wheel: $(VENV)/.build $(VENV)/.wheel $(ARCHIVES)
	scripts/build-wheel $$(uname -m) $(ARCHIVES)

wheel-aarch64: $(VENV)/.build $(VENV)/.wheel $(ARCHIVES)
	scripts/build-wheel aarch64 $(ARCHIVES)

sdist: $(VENV)/.build $(VENV)/.wheel
	$(BIN)/python -m build --sdist --no-isolation

test-wheel: wheel sdist
	scripts/test-install $(BIN)/python dist/rowcast-*-$$($(BIN)/python -c 'import sys; print("cp%d%d" % sys.version_info[:2])')-*$$(uname -m).whl

# The whole suite, with no call that only Linux has, and with no ISA-L.
test-posix: $(VENV)/torchrec-installed $(ONNXRUNTIME)
	$(MAKE) test test-integrations BUILD=build/posix DEFINES='ROWCAST_POSIX=ON ROWCAST_ISAL=OFF'; status=$$?; \
		rm -f build/release/.installed build/posix/.installed; exit $$status

test-macos-compiles: $(VENV)/.build $(VENV)/.macos $(ARCHIVES)
	scripts/test-macos-compiles $(ARCHIVES)

test-installs: wheel sdist
	scripts/test-installs $(ARCHIVES)

test-floors: $(BUILT)
	scripts/test-floors

clean:
	rm -rf build dist $(VENV)

, := ,
