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
BUILT := build/release/.installed
# Python compiles the modules that are used, which are few of those installed.
INSTALL := $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test setup lint format api-reference bench wheel test-cpp test-python test-old-tensorflow \
	test-requirements test-asan test-tsan test-other-arch test-slow fuzz fuzz-short clean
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
	$(INSTALL) --no-deps --no-build-isolation --force-reinstall --config-settings=build-dir=build/release \
		--config-settings=cmake.define.ROWCAST_TESTS=ON .
	touch $@

test-cpp: $(BUILT)
	cmake --build build/release
	ctest --test-dir build/release --output-on-failure

# The oldest ONNX Runtime that the op serves. Its tests are skipped where there is no micromamba.
$(ONNXRUNTIME):
	if command -v micromamba > /dev/null; then \
		micromamba create --yes --quiet --prefix $(abspath $@) --channel conda-forge onnxruntime-cpp=1.16; fi

test-python: $(VENV)/torchrec-installed $(ONNXRUNTIME) $(BUILT)
	cmake --build build/release
	pytest -q -n auto --maxprocesses 4 --dist worksteal

# Triton needs NumPy 1, so it has an environment of its own.
$(TRITON_VENV)/.installed: | $(BIN)/python
	$(PYTHON) -m venv $(TRITON_VENV)
	$(TRITON_VENV)/bin/pip install --quiet nvidia-pytriton 'onnxruntime==1.16.*' 'numpy<2'
	touch $@

# Files over 4 GiB, a 1 GB shuffle, a million differential cases, Triton, and a half-hour soak.
test-slow: $(VENV)/.test $(TRITON_VENV)/.installed $(BUILT)
	pytest -q -m slow --timeout 3600

$(OLD_VENV)/.installed: | $(BIN)/python
	$(PYTHON) -m venv $(OLD_VENV)
	$(OLD_VENV)/bin/pip install --quiet --no-compile '$(OLD_TENSORFLOW)' \
		pytest pytest-timeout pytest-xdist hypothesis tqdm
	touch $@

# Only the downloads of the tests, so that CI can compile meanwhile.
test-requirements: $(VENV)/torchrec-installed $(VENV)/.tensorflow $(VENV)/.lint $(OLD_VENV)/.installed $(ONNXRUNTIME)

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
	ctest --test-dir build/tsan --output-on-failure -j 2 -R 'Reading|Passes|Archives|Threads|CInterface'

fuzz: FUZZ_OPTIONS = -max_total_time=$(FUZZ_SECONDS)
fuzz-short: FUZZ_OPTIONS = -seed=1 -runs=400
fuzz fuzz-short: $(VENV)/.build
	$(call sanitized,asan,address$(,)undefined,-DROWCAST_FUZZ=ON,fuzzers,$(ASAN_FLAGS))
	scripts/fuzz build/asan $(FUZZ_OPTIONS)

test-other-arch: $(VENV)/.build
	scripts/test-other-arch

lint: $(VENV)/.lint $(VENV)/.tensorflow $(BUILT)
	ruff check .
	ruff format --check .
	mypy
	clang-format --dry-run --Werror $(CXX_FILES)
	scripts/tidy build/release $(filter-out %.h,$(CXX_FILES))

format: $(VENV)/.lint
	ruff check --fix-only .
	ruff format .
	clang-format -i $(CXX_FILES)

api-reference: $(VENV)/.test $(BUILT)
	$(BIN)/python scripts/api_reference.py > docs/api.md

bench: $(VENV)/.bench $(BUILT)
	$(BIN)/python bench/run.py $(BENCH)

# A wheel that carries its system libraries, in dist/.
wheel: $(VENV)/.build $(VENV)/.wheel
	rm -rf build/wheel
	$(BIN)/pip wheel --quiet --no-deps --no-build-isolation --config-settings=build-dir=build/wheel-cmake \
		--config-settings=cmake.define.ROWCAST_NOTICES=ON -w build/wheel .
	auditwheel repair -w dist build/wheel/*.whl

clean:
	rm -rf build dist $(VENV)

, := ,
