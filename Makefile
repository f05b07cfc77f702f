# Shortcuts over CMake. Each goal first installs what it needs.
#
#   make          the command, build/ferry, and the library, build/libferry.so
#   make demo     compiles, translates and runs an example kernel
#   make test     every test; TESTS=REGEX picks some
#   make install  installs under PREFIX, /usr/local by default; DESTDIR= stages it
#   make package  a .deb and a tarball, in build/
#   make bench    time and memory beside the peers; BENCH_FLAGS=--quick takes a sample
#   make fuzz     searches for input that breaks Ferry, for FUZZ_SECONDS; see docs/robustness.md
#   make format   formats the C sources
#
# LLVM=19 builds against that LLVM, in build-19/. BUILD= names another folder, and CMAKE_FLAGS=
# passes options such as -DFERRY_SANITIZE=address,undefined.

LLVM ?= 22
BUILD ?= $(if $(filter 22,$(LLVM)),build,build-$(LLVM))
JOBS ?= $(shell nproc)
TEST_JOBS ?= 2
TESTS ?= .
FUZZ_SECONDS ?= 1800
PREFIX ?= /usr/local

C_FILES = $(shell find include src tests examples bench -name '*.[ch]' -o -name '*.cpp')

# $(call build,DEPENDENCIES,TARGETS). Configuring again finds what has just been installed.
define build
@LLVM=$(LLVM) tools/install-dependencies $1
@cmake -S . -B $(BUILD) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja) --log-level=WARNING \
  -DLLVM_DIR=/usr/lib/llvm-$(LLVM)/lib/cmake/llvm \
  -DCMAKE_PREFIX_PATH=$(CURDIR)/.deps/spirv-headers $(CMAKE_FLAGS) >/dev/null
@cmake --build $(BUILD) --parallel $(JOBS) --target $2
endef

.PHONY: all demo test install package bench fuzz format format-check clean
.NOTPARALLEL:

all:
	$(call build,build,ferry ferry_shared)

demo:
	$(call build,demo,demo)

test:
	$(call build,test,all)
	ctest --test-dir $(BUILD) -j $(TEST_JOBS) --output-on-failure --no-tests=error -R '$(TESTS)'

install:
	$(call build,install,installed_files)
	cmake --install $(BUILD) --prefix $(abspath $(PREFIX))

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
