# Shortcuts over CMake. Each goal first installs what it needs and the system lacks.
#
#   make            the commands, build/ferry and build/ferry-clspv, and build/libferry.so
#   make demo       compiles, translates and runs an example kernel
#   make test       every test; TESTS=REGEX picks some, and CTEST_FLAGS= goes to ctest
#   make test-llvm  the tests that depend most on LLVM, against each of its versions
#   make test-sycl  SYCL programs through Intel's DPC++, which takes 3 GB
#   make install    installs under PREFIX, /usr/local by default; DESTDIR= stages it
#                   COMPONENT=llvm-spirv adds the translator's names; see docs/toolchains.md
#   make package    a .deb and a tarball, in build/
#   make bench      time and memory beside the peers; BENCH_FLAGS=--quick takes a sample
#   make fuzz       searches for input that breaks Ferry, for FUZZ_SECONDS; see docs/robustness.md
#   make format     formats the C sources
#
# The LLVM is the newest that is installed, or else 22. LLVM=19 builds against that one, in
# build-19/. BUILD= names another folder, and CMAKE_FLAGS= passes options such as
# -DFERRY_SANITIZE=address,undefined.

LLVM_VERSIONS = 22 21 20 19
BUILD ?= build$(addprefix -,$(filter-out 22,$(ASKED_LLVM)))
ASKED_LLVM := $(LLVM)
ifndef LLVM
LLVM := $(firstword $(subst ., ,$(shell tools/find-llvm --version $(LLVM_VERSIONS))) 22)
endif
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
TEST_JOBS ?= 2
TESTS ?= .
# The round trip covers the builtins and kernels in both directions.
LLVM_TESTS = cases|command|intrinsics|legalize|library|module|reverse|round_trip
FUZZ_SECONDS ?= 1800
PREFIX ?= /usr/local

C_FILES = $(shell find compat include src tests examples bench -name '*.[ch]' -o -name '*.cpp')

# $(call build,DEPENDENCIES,TARGETS). Configuring again finds what has just been installed. An LLVM
# in .deps/ is not on the loader's path.
define build
@LLVM=$(LLVM) tools/install-dependencies $1
@cmake -S . -B $(BUILD) --log-level=WARNING \
  $$(test ! -f $(BUILD)/CMakeCache.txt && command -v ninja >/dev/null && echo -G Ninja) \
  $$(test -d .deps/llvm-$(LLVM) && echo -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON) \
  -DLLVM_DIR="$$(tools/find-llvm --cmakedir $(LLVM))" $(CMAKE_FLAGS) >/dev/null
@cmake --build $(BUILD) --parallel $(JOBS) --target $2
endef

.PHONY: all demo test test-llvm test-sycl install package bench fuzz format format-check clean
.NOTPARALLEL:

all:
	$(call build,build,ferry ferry-clspv ferry_shared)

demo:
	$(call build,demo,demo)

test:
	$(call build,test,all)
	ctest --test-dir $(BUILD) -j $(TEST_JOBS) --output-on-failure --no-tests=error -R '$(TESTS)' \
	  $(CTEST_FLAGS)

# Unoptimized, which saves more in building than it costs in testing.
test-llvm:
	@set -e; for version in $(LLVM_VERSIONS); do \
	  $(MAKE) test LLVM=$$version BUILD=$(BUILD)-llvm-$$version TESTS='$(LLVM_TESTS)' \
	    CMAKE_FLAGS='-DCMAKE_BUILD_TYPE=None $(CMAKE_FLAGS)'; \
	done

test-sycl:
	$(call build,sycl,ferry)
	FERRY=$(BUILD)/ferry FERRY_LLVM_TOOLS="$$(tools/find-llvm --bindir $(LLVM))" tests/sycl/run.py

install:
	$(call build,install,installed_files)
	cmake --install $(BUILD) --prefix $(abspath $(PREFIX))
	$(if $(COMPONENT),cmake --install $(BUILD) --prefix $(abspath $(PREFIX)) --component $(COMPONENT))

package:
	$(call build,package,installed_files)
	cd $(BUILD) && cpack

bench:
	$(call build,bench,bench_programs)
	python3 bench/compare.py $(BUILD) $(BENCH_FLAGS)

fuzz: BUILD := $(BUILD)-fuzz
fuzz: override CMAKE_FLAGS += -DFERRY_FUZZ=ON -DFERRY_FUZZ_SECONDS=$(FUZZ_SECONDS) \
  -DFERRY_SANITIZE=address,undefined -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
fuzz:
	$(call build,fuzz,fuzz)

format:
	@tools/install-dependencies format
	@clang-format-22 -i $(C_FILES)

format-check:
	@tools/install-dependencies format
	@clang-format-22 --dry-run --Werror $(C_FILES)

clean:
	rm -rf $(BUILD)
