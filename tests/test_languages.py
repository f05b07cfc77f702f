"""What C and C++ have and OpenCL C lacks, run against the same program on the host."""

import os
import re
import subprocess
import unittest
from unittest import mock

from support import assembly, harness
from support.c_programs import AS_KERNEL, LEVELS, ProgramTest, compiled, on_host, source_of
from support.kernel_text import (GLOBAL, LOCAL, TRIPLE, as_file, kernel, listing, translate, words)
from support.runtime_faults import WITHOUT_VECTORIZER

STORE = f"\nstore i32 %result, {GLOBAL} %word"


def cpp(declarations, body):
    return source_of(declarations, body, "cpp")


def has_recursion(module):
    text = harness.disassemble(module, "--raw-id")
    calls = {name: set(re.findall(r"OpFunctionCall \S+ (\S+)", body))
             for name, body in re.findall(r"(?s)(%\d+) = OpFunction (.*?)OpFunctionEnd", text)}
    while leaves := {name for name, callees in calls.items() if not callees & calls.keys()}:
        calls = {name: callees for name, callees in calls.items() if name not in leaves}
    return bool(calls)


class Variadics(ProgramTest):
    def test_each_machines_list(self):
        source = source_of("""
            #include <stdarg.h>
            typedef struct { int a; double b; char c[20]; } Large;
            typedef struct { int a, b, c; } Small;
            __attribute__((noinline)) static unsigned take(const char *kinds, va_list list) {
              unsigned sum = 0;
              for (; *kinds; kinds++)
                sum = sum * 31 + (*kinds == 'i' ? va_arg(list, int)
                    : *kinds == 'l' ? (unsigned)(va_arg(list, long long) >> 20)
                    : *kinds == 'd' ? (int)va_arg(list, double)
                    : *kinds == 'p' ? *va_arg(list, const unsigned *)
                    : *kinds == 'S' ? va_arg(list, Small).c : va_arg(list, Large).c[19]);
              return sum; }
            static unsigned twice(const char *kinds, ...) {
              va_list list, copy;
              va_start(list, kinds); va_copy(copy, list);
              unsigned first = take(kinds, list), second = take(kinds, copy);
              va_end(list); va_end(copy);
              return first * 3 + second; }""", """
            unsigned own = 77, (*volatile indirect)(const char *, ...) = twice;
            out[0] = twice("");
            out[1] = twice("idlpp", (char)5, 2.5f, (long long)in[0] << 20, &own, in);
            out[2] = twice("iLiSd", 1, (Large){.c[19] = 9}, 2, (Small){1, 2, 3}, 8.0);
            out[3] = indirect("iiiiiiiddddddddd", 1, 2, 3, 4, 5, 6, 7, 1., 2., 3., 4., 5., 6., 7.,
                              8., 9.);""")
        self.expect_as_on_host(source, "-nogpulib", targets=(
            "x86_64-linux-gnu", "aarch64-linux-gnu", "arm64-apple-macos", "spir64",
            "riscv64-linux-gnu", "x86_64-pc-windows-msvc", "amdgcn-amd-amdhsa"))

    def test_an_aligned_struct_in_registers_and_past_them(self):
        self.expect_as_on_host(source_of("""#include <stdarg.h>
            typedef struct { _Alignas(16) long a; long b; } Pair;
            __attribute__((noinline)) unsigned sum(double start, int n, ...) {
              va_list list; va_start(list, n);
              unsigned all = start;
              while (n--) {
                all = all * 7 + va_arg(list, int);
                Pair pair = va_arg(list, Pair);
                all += pair.a * 3 + pair.b + va_arg(list, double);
              }
              return all; }""", """
            *out = sum(5, 3, 1, (Pair){20, 30}, 4., 2, (Pair){40, 50}, 5., 3, (Pair){60, 70}, 6.);
            """))

    def test_amds_spirv_passes_only_scalars(self):
        def program(type, value):
            return compiled(source_of(f"""#include <stdarg.h>
                typedef struct {{ int n; }} Box;
                int last(int n, ...) {{
                  va_list l; va_start(l, n);
                  n = va_arg(l, int); n += va_arg(l, double); n += *va_arg(l, int *);
                  {type} x = va_arg(l, {type}); return n + *(int *)&x; }}""",
                                      f"int own = 300; *out = last(0, 1, 20., &own, {value});"),
                            "--target=spirv64-amd-amdhsa", "-nogpulib")
        self.expect(translate(program("long", "4000l"), *AS_KERNEL), words([4321]))
        self.assert_refused(program("Box", "(Box){1}"), "pass its address", *AS_KERNEL)

    def test_a_module_that_only_reads_a_list(self):
        reader = compiled(harness.scratch_file("reader.c", """#include <stdarg.h>
            int peek(va_list list) {
              va_list copy; va_copy(copy, list);
              int x = va_arg(copy, int); va_end(copy); return x; }"""))
        main = source_of("""#include <stdarg.h>
            int peek(va_list);
            int twice(int n, ...) { va_list l; va_start(l, n); return peek(l) + peek(l); }""",
                         "*out = twice(1, 21);")
        self.expect(translate(compiled(main), *AS_KERNEL, str(translate(reader, AS_KERNEL[0]))),
                    words([42]))

    def test_a_thunk_passes_them_on(self):
        self.expect_as_on_host(cpp("""#include <stdarg.h>
            struct First { virtual void other() {} };
            struct Second { virtual unsigned add(int, ...) = 0; };
            struct Both : First, Second { unsigned own = 5; unsigned add(int, ...) override; };
            __attribute__((noinline)) unsigned Both::add(int n, ...) {
              va_list list; va_start(list, n); return va_arg(list, unsigned) + n + own; }""", """
            Both both; Second *volatile second = &both; *out = second->add(1, *in);"""))

    def test_an_unknown_list_is_refused(self):
        source = source_of("""#include <stdarg.h>
            int first(int n, ...) { va_list l; va_start(l, n); return va_arg(l, int); }""",
                           "*out = first(1, 2);")
        self.assert_refused(compiled(source, "--target=powerpc64le-linux-gnu"), "va_list",
                            *AS_KERNEL)


class Exceptions(ProgramTest):
    GUARD = """struct Guard { unsigned *p; ~Guard() { *p += 1; } };
        __attribute__((noinline)) unsigned risky(unsigned x);"""

    def test_cleanups_and_handlers_that_nothing_reaches(self):
        self.expect_as_on_host(cpp(self.GUARD + """
            unsigned safe(unsigned x) noexcept { return risky(x); }
            unsigned risky(unsigned x) { return x * 3; }""", """
            Guard guard{out + 1};
            try { out[0] = risky(in[0]) + safe(2); } catch (int) { out[0] = 1; }"""))

    def test_what_the_library_throws_and_nothing_catches_ends_the_work_item(self):
        source = cpp("#include <array>", "std::array<unsigned, 2> pair{}; out[0] = 1;"
                     "out[1] = pair.at(in[0]) + 2;")
        self.expect(translate(compiled(source), *AS_KERNEL), words([1, 0]))

    def test_so_does_what_its_headers_throw(self):
        source = cpp("#include <optional>\n#include <variant>", """
            std::variant<unsigned, float> either = 1u; std::optional<unsigned> maybe;
            out[0] = std::get<0>(either); out[1] = in[0] ? maybe.value() + 2 : 3;""")
        for level in LEVELS:
            self.expect(translate(compiled(source, level), *AS_KERNEL), words([1, 0]))

    def test_a_handler_that_only_passes_the_exception_on(self):
        self.expect_as_on_host(cpp("""#include <typeinfo>
            #include <vector>
            template <class T> struct Stack {
              using value_type = T;
              char **top;
              T *allocate(long count) { return (T *)(*top -= count * sizeof(T)); }
              void deallocate(T *, long) {} };
            struct Item { unsigned word; virtual void mark() {} Item(unsigned word) : word(word) {}
                          Item(const Item &other) : word(other.word + 1) {} };""", """
            alignas(16) char pool[2048]; char *top = pool + sizeof pool;
            std::vector<Item, Stack<Item>> items(Stack<Item>{&top});
            for (int i = 0; i < 20; i++) items.push_back(in[i]);
            *out = items.at(*in % 20).word + (typeid(*items.data()) == typeid(Item));"""))

    def test_what_would_be_caught_is_refused(self):
        for body in ("if (in[0]) throw 1;",
                     "try { *out = std::array<int, 2>{}.at(*in); } catch (...) { if (*in) throw; }",
                     "try { *out = std::optional<int>().value(); } catch (...) { *out = 1; }",
                     "try { *out = std::array<int, 2>{}.at(*in); } catch (...) { *out = 1; }"):
            self.assert_refused(compiled(cpp("#include <array>\n#include <optional>", body)),
                                "this throws", *AS_KERNEL)
        source = cpp(self.GUARD, "try { *out = risky(1); } catch (...) { *out = 1; }")
        self.assert_refused(compiled(source), "would catch", "-mtriple=spirv64")


class Calls(ProgramTest):
    def test_types_that_differ_harmlessly(self):
        self.expect(translate(kernel(f"""%address = ptrtoint {GLOBAL} %word to i64
            call spir_func i32 @put(i64 %address, i64 4294967303, float 1.0)
            %pair = call spir_func <2 x i32> (...) @pair()
            %result = extractelement <2 x i32> %pair, i32 1
            %next = getelementptr i32, {GLOBAL} %word, i32 1
            call spir_func void @put({GLOBAL} %next, i32 %result)""", f"""
            define spir_func void @put({GLOBAL} %p, i32 %x) {{
              store i32 %x, {GLOBAL} %p\nret void }}
            define spir_func i64 @pair(i32 %unused) {{ ret i64 38654705664 }}""")), words([7, 9]))

    def test_a_trap_behind_such_a_call(self):
        source = kernel(f"call spir_func void @stop(i32 1)\nstore i32 1, {GLOBAL} %out",
                        "define spir_func void @stop() { call void @llvm.trap()\nunreachable }")
        self.expect(translate(source), words([0]))

    def test_types_that_differ_in_meaning(self):
        callee = "define spir_func i32 @same(i32 %x) { ret i32 %x }"
        for call in ("i32 @same(float 1.0)", "i32 @same()", "double @same(i32 1)"):
            self.assert_refused(kernel(f"%x = call spir_func {call}\nstore volatile "
                                       f"{call.split()[0]} %x, {GLOBAL} %out", callee), "differs")

    def test_many_parameters(self):
        names = [f"p{i}" for i in range(300)]
        self.expect_as_on_host(source_of(f"""typedef struct {{ int n[9]; }} Big;
            __attribute__((noinline)) unsigned mix({", ".join("int " + each for each in names)},
                                                   Big big, unsigned *place) {{
              *place = ++big.n[8];
              return {" ^ ".join(f"{name} * {name[1:]}" for name in names)}; }}""", f"""
            Big big = {{.n[8] = 4}}; __typeof__(mix) *volatile indirect = mix;
            out[0] = mix({", ".join(f"in[{i % 256}] >> 12" for i in range(300))}, big, out + 1);
            out[2] = indirect({", ".join(map(str, range(300)))}, big, out + 3);"""))

    def test_a_kernel_keeps_all_its_parameters(self):
        module = harness.scratch_path("long.spv")
        harness.run(harness.FERRY, "--validate", "-o", module, as_file(
            f"{TRIPLE}define spir_kernel void @test({', '.join(['i32'] * 300)}) {{ ret void }}"))
        self.assertEqual(harness.disassemble(module).count("OpFunctionParameter"), 300)


class IndirectCalls(ProgramTest):
    @classmethod
    def tearDownClass(cls):
        with mock.patch.dict(os.environ, WITHOUT_VECTORIZER):
            super().tearDownClass()

    def check(self, source):
        for module in self.expect_as_on_host(source):
            self.assertFalse(has_recursion(module))

    def test_a_method_that_calls_another_invents_no_recursion(self):
        source = cpp("""struct Shape {
              unsigned scale = 1;
              virtual ~Shape() {}
              virtual unsigned side() { return 3 * scale; }
              virtual unsigned area() { return side() * side(); }
              virtual unsigned volume() { return area() * side(); } };
            struct Large : Shape { unsigned side() override { return 5 + scale; } };
            __attribute__((noinline)) unsigned measure(Shape *shape) { return shape->volume(); }""",
                     """Shape small; Large large; Shape *all[] = {&small, &large};
            for (int i = 0; i < 4; i++)
              out[i] = measure(all[in[i] >> 8 & 1]) + measure(all[i & 1]);""")
        self.check(source)
        for level in LEVELS:
            module = translate(compiled(source, level), *AS_KERNEL, "--recursion-stack=0")
            self.assertFalse(has_recursion(module))
            self.expect(module, on_host(source))

    def test_addresses_that_take_a_detour(self):
        self.check(source_of("""#include <stdint.h>
            typedef unsigned (*Step)(unsigned);
            static unsigned add(unsigned x) { return x + 1; }
            static unsigned shift(unsigned x) { return x << 2; }
            static unsigned flip(unsigned x) { return ~x; }
            static unsigned cube(unsigned x) { return x * x * x; }
            static unsigned typed(unsigned x, int *unused) { return x + 9; }
            __attribute__((noinline)) static void swap(volatile char *a, volatile char *b) {
              for (int i = 0; i < 8; i++) {
                char t = a[i] ^ 1; a[i] = b[i]; b[i] = t ^ 1; } }""", """
            Step steps[] = {add, add, add, add, add}, other = shift;
            volatile uint32_t low = (uintptr_t)flip, high = (uintptr_t)flip >> 32;
            swap((char *)&other, (char *)&steps[1]);
            steps[2] = (Step)((uintptr_t)high << 32 | low);
            *(Step volatile *)(out + 16) = cube;
            steps[3] = *(Step volatile *)(out + 16 + (in[0] & 4));
            *(Step volatile *)(out + 16) = 0;
            for (volatile int i = 0; i < 4; i++) out[i] = steps[i](in[i]);
            Step volatile cast = (Step)typed;
            out[4] = cast(1);"""))

    STEPS = """#include <stdint.h>
        typedef unsigned (*volatile Step)(unsigned);
        static unsigned add(unsigned x) { return x + 1; }
        static unsigned shift(unsigned x) { return x << 2; }
        static unsigned typed(unsigned x, int *unused) { return x + 9; }"""

    def test_a_store_through_an_address_that_took_a_detour(self):
        """Each is a program of its own, since what one lets leak would hide the others' faults."""
        for detour in (
                """volatile uint32_t low = number, high = number >> 32;
                   copy.number = (uintptr_t)high << 32 | low;""",
                "for (int i = 0; i < 8; i++) copy.bytes[i] = number >> 8 * i;",
                "own.number = number; copy.real = own.real + own.real / 1e99;",
                """Step other; own.place = &other; uintptr_t base = (uintptr_t)own.place;
                   volatile uintptr_t distance = number - (uintptr_t)&other;
                   copy.number = base + distance;""",
                "own.number = 1; copy.number = __builtin_elementwise_max(own.number, number);"):
            self.check(source_of(self.STEPS, f"""Step step = add;
                uintptr_t number = (uintptr_t)&step;
                volatile union {{ Step *place; uintptr_t number; double real; char bytes[8]; }}
                  own, copy;
                {detour}
                *copy.place = shift; *out = step(*in);"""))

    def test_a_visible_table_with_a_function_of_another_type(self):
        self.check(source_of(self.STEPS + "Step table[] = {add, (Step)typed};",
                             "for (int i = 0; i < 2; i++) out[i] = table[i](*in);"))

    def test_calls_of_leaked_functions_share_their_choice(self):
        def comparisons(count):
            source = source_of("".join(
                f"static int f{i}(void) {{ return {i}; }} int (*slot{i})(void) = f{i};"
                for i in range(count)), "".join(f"*out += slot{i}();" for i in range(count)))
            return listing(compiled(source), *AS_KERNEL).count("OpIEqual")
        self.assertLess(comparisons(100), 12 * comparisons(10))

    def test_legalized_ir_of_a_whole_program(self):
        source = source_of(self.STEPS + """unsigned long strlen(const char *);
            _Thread_local Step steps[] = {add, shift};""", """
            for (int i = 0; i < 2; i++) out[i] = steps[i](strlen((const char *)in));""")
        legal = harness.scratch_path("legal.ll")
        harness.run(harness.FERRY, "-s", *AS_KERNEL, compiled(source), "-o", legal)
        self.expect(translate(legal), on_host(source))


class Recursion(ProgramTest):
    def test_direct_mutual_and_through_pointers(self):
        source = source_of("""
            typedef struct { unsigned n[6]; } Box;
            static unsigned fibonacci(unsigned n) {
              return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
            static _Bool is_odd(unsigned n, unsigned *steps);
            static _Bool is_even(unsigned n, unsigned *steps) {
              unsigned own = 0; _Bool result = !n || is_odd(n - 1, &own);
              *steps += own + 1; return result; }
            static _Bool is_odd(unsigned n, unsigned *steps) { return n && is_even(n - 1, steps); }
            static Box shuffle(Box box, int depth, double scale) {
              if (!depth) return box;
              box.n[depth] += scale;
              Box left = shuffle(box, depth - 1, scale * 2);
              Box right = shuffle(left, depth - 1, scale);
              for (int i = 0; i < 6; i++) box.n[i] = box.n[i] * 3 + (left.n[i] ^ right.n[5 - i]);
              return box; }
            static unsigned apply(unsigned (*f)(unsigned), unsigned x) { return f(x) * 2 + x; }
            static unsigned descend(unsigned x) {
              return x ? apply(descend, x / 2) + 1 : 5; }""", """
            out[0] = fibonacci(10 + in[0] % 8);
            out[1] = is_even(40 + in[1] % 9, out + 2);
            *(Box *)(out + 4) = shuffle(*(const Box *)in, 5, 1.5);
            out[3] = descend(in[2]);""")
        for module in self.expect_as_on_host(source):
            self.assertFalse(has_recursion(module))

    def test_all_extensions_promise_no_stack(self):
        """Clang's driver passes +all for HIP, whose functions are exported."""
        source = source_of("""unsigned sum(const unsigned *in, unsigned n) {
              return n ? sum(in, n - 1) * 3 + in[n] : 1; }""", "*out = sum(in, 5);")
        bitcode = compiled(source, "-O0", "--target=spir64")
        self.assertFalse(has_recursion(translate(bitcode, "--spirv-ext=+all")))
        named = translate(bitcode, "--spirv-ext=+SPV_INTEL_function_pointers")
        self.assertTrue(has_recursion(named))

    def test_a_call_in_a_loop_leaves_control_flow_reducible(self):
        for module in self.expect_as_on_host(source_of("""
            static unsigned walk(const unsigned *in, unsigned depth) {
              unsigned sum = depth;
              for (unsigned i = 0; i < 3 + in[depth] % 2; i++)
                for (unsigned j = 0; j < i; j++)
                  sum = sum * 5 + (depth && in[i + j] & 0x100 ? walk(in + 1, depth - 1) : j);
              return sum; }""", "*out = walk(in, 4);")):
            cycles = subprocess.run(
                [harness.LLVM_TOOLS / "opt", "-passes=print<cycles>", "-disable-output",
                 assembly.lift(module, "SPV-IR")], capture_output=True, text=True, check=True)
            self.assertEqual({len(entries.split()) for entries in
                              re.findall(r"entries\((.*?)\)", cycles.stderr)}, {1})

    def test_calls_in_tail_position_take_no_stack(self):
        source = source_of("unsigned count(unsigned n, unsigned sum) {"
                           "if (!n) return sum; return count(n - 1, sum + 2); }",
                           "*out = count(1000000, 0);")
        self.expect(translate(compiled(source), *AS_KERNEL), words([2000000]))

    def test_so_do_those_between_functions_and_through_a_table(self):
        self.expect_as_on_host(source_of("""#define TAIL __attribute__((musttail)) return
            typedef unsigned Step(unsigned, unsigned, unsigned);
            static Step swap, mix, *const steps[] = {swap, mix};
            __attribute__((noinline)) static unsigned swap(unsigned n, unsigned a, unsigned b) {
              if (!n) return a - b;
              TAIL mix(n - 1, b, a); }
            __attribute__((noinline)) static unsigned mix(unsigned n, unsigned a, unsigned b) {
              if (n < 2) return a ^ b;
              TAIL steps[a >> 7 & 1](n - 1, a * 5 + b, n == 900 ? swap(9, a, b) : b + 1); }""",
                                         "*out = swap(100000, in[0], in[1]);"))

    def test_new_memory_in_each_round_of_a_loop_is_refused(self):
        source = source_of("""unsigned sum(unsigned n) {
              unsigned *all[3];
              for (int i = 0; i < 3; i++) *(all[i] = __builtin_alloca(4)) = n + i;
              return n ? sum(n - 1) / 2 + *all[0] : 0; }""", "*out = sum(*in);")
        self.assert_refused(compiled(source), "bounded size", *AS_KERNEL)

    def test_a_full_stack_ends_the_work_item(self):
        source = compiled(source_of("unsigned depth(unsigned n) {"
                                    "return n ? depth(n - 1) / 2 + n : 0; }",
                                    "out[0] = 1; out[1] = depth(5000);"))
        self.expect(translate(source, *AS_KERNEL), words([1, 0]))
        self.expect(translate(source, *AS_KERNEL, "--recursion-stack=100000"), words([1, 9998]))
        self.assertTrue(has_recursion(translate(source, *AS_KERNEL, "--recursion-stack=0")))


class Memory(ProgramTest):
    def test_each_work_item_has_its_thread_locals(self):
        for space in ("", "addrspace(1)"):
            self.expect(translate(kernel("""call spir_func i32 @bump(i32 %id)
                %is_odd = trunc i32 %id to i1
                %chosen = select i1 %is_odd, ptr @bump, ptr @entry_of
                %result = call spir_func i32 %chosen(i32 1)""" + STORE, f"""
                @flag = internal thread_local {space} global i8 0
                @table = thread_local {space} global [2 x i32] [i32 5, i32 60]
                @count = internal thread_local {space} global i32 700
                define spir_func i32 @bump(i32 %by) noinline {{
                  %p = call ptr {space} @llvm.threadlocal.address(ptr {space} @count)
                  %old = atomicrmw add ptr {space} %p, i32 %by monotonic
                  store i8 1, ptr {space} @flag
                  ret i32 %old }}
                define internal spir_func i32 @entry_of(i32 %i) {{
                  %x = load i32, ptr {space} getelementptr (i32, ptr {space} @table, i32 1)
                  ret i32 %x }}""")), words([60, 701, 60, 703]), 4)

    def test_thread_locals_of_cpp(self):
        self.expect_as_on_host(cpp("""struct Sum { unsigned total = 7; Sum() { total *= 3; } };
            thread_local Sum sum; thread_local unsigned last;
            __attribute__((noinline)) void add(unsigned *to, unsigned x) { *to += last = x; }""",
                                   "add(&sum.total, in[0]); add(out, sum.total); out[1] = last;"))

    def test_one_work_item_initializes_each_local_static(self):
        source = cpp("""unsigned long id(unsigned) asm("_Z13get_global_idj");
            static unsigned runs;
            static unsigned inner(const unsigned *in) {
              static unsigned first = in[1] + __atomic_add_fetch(&runs, 1, 0); return first; }
            static unsigned sum(const unsigned *in) {
              unsigned total = 0;
              do total += *in; while (*++in < 90);
              return total + inner(in - 90); }
            static unsigned outer(const unsigned *in) {
              static unsigned total = sum(in); return total; }""",
                     "out[id(0)] = outer(in) + outer(in + 1) + inner(in);")
        for level in LEVELS:
            self.expect(translate(compiled(source, level), *AS_KERNEL),
                        words([2 * (sum(range(90)) + 2) + 2] * 256), 256, 64, words(range(256)))

    def test_a_guard_of_another_shape_is_refused(self):
        self.assert_refused(kernel(f"%result = call i32 @__cxa_guard_acquire({GLOBAL} %in)" + STORE,
                                   f"declare i32 @__cxa_guard_acquire({GLOBAL})"),
                            "-fno-threadsafe-statics")

    def test_a_thread_local_needs_a_kernel(self):
        self.assert_refused(TRIPLE + """@own = thread_local global i32 0
            define void @reset() { store i32 0, ptr @own\nret void }""", "link the modules first")

    def test_local_memory_that_is_sized_at_launch(self):
        source = kernel(f"""%own = getelementptr i32, {LOCAL} @words, i32 %id
            store i32 %id, {LOCAL} %own
            call spir_func void @_Z7barrierj(i32 1)
            %result = call spir_func i32 @mirrored(i32 %id)""" + STORE, f"""
            @words = external addrspace(3) global [0 x i32]
            @bytes = external addrspace(3) global [0 x i8], align 16
            declare spir_func void @_Z7barrierj(i32) convergent
            define spir_func i32 @mirrored(i32 %id) noinline {{
              %back = sub i32 0, %id
              %at = getelementptr i32, {LOCAL} getelementptr (i8, {LOCAL} @bytes, i32 12), i32 %back
              %x = load i32, {LOCAL} %at\nret i32 %x }}""")
        self.assert_refused(source, "--dynamic-local-memory")
        self.assertEqual(harness.run_kernel(translate(source, "--dynamic-local-memory"),
                                            output_size=16, global_size=4, local_size=4,
                                            extras=("local",)), words([3, 2, 1, 0]))

    def test_arrays_of_a_bounded_length(self):
        self.expect_as_on_host(source_of("""static unsigned fill(unsigned *a, unsigned n) {
              for (unsigned i = 0; i < n; i++) a[i] = i * i + 1;
              return a[n / 2] + a[n - 1]; }""", """
            for (int i = 0; i < 8; i++) {
              unsigned n = in[i] % 20 + 1, m = in[i] >> 26, first[n];
              out[i] = fill(first, n);
              if (m > 0 && m < 40) { unsigned second[m]; out[i + 8] = fill(second, m); } }"""))
        self.assert_refused(compiled(source_of("", "volatile char all[*in]; all[1] = 0;")),
                            "variable_length_array", *AS_KERNEL)


class Constructors(ProgramTest):
    def initialized(self, module, size):
        """PoCL runs no initializer."""
        return harness.run_kernel(module, "intel", output_size=size)

    def test_objects_and_cycles_of_addresses(self):
        source = cpp("""struct Node { Node *next; unsigned value; };
            extern Node second; Node first = {&second, 1}, second = {&first, 20};
            struct Self { const unsigned *own, value; }; const Self self = {&self.value, 300};
            struct Table { unsigned sum; Table() : sum(first.next->next->value + 4000) {}
                           ~Table() { first.value = 0; } } table;""",
                     "const Self *volatile p = &self;"
                     "*out = second.next->next->value + *p->own + table.sum;")
        for level in LEVELS:
            self.assertEqual(self.initialized(translate(compiled(source, level), *AS_KERNEL), 4),
                             words([4321]))

    def test_an_inline_variable_is_made_once(self):
        common = "extern unsigned count; inline unsigned number = ++count * 10;"
        for level in LEVELS:
            other = compiled(harness.scratch_file("other.cpp", common + "unsigned count;"), level)
            main = compiled(cpp(common, "*out = number + count;"), level)
            self.assertEqual(self.initialized(translate(main, *AS_KERNEL, str(other)), 4),
                             words([11]))

    def test_a_cycle_in_constant_memory(self):
        constant = "ptr addrspace(2)"
        module = translate(kernel(f"""%p = load volatile {constant}, {constant} @ring
            %q = getelementptr i32, {constant} %p, i32 2
            %result = load i32, {constant} %q""" + STORE, f"""
            @ring = addrspace(2) constant {{{constant}, i32}} {{{constant} @ring, i32 6}}"""))
        self.assertEqual(self.initialized(module, 4), words([6]))

    def after_exit(self, source):
        """No runtime has a host see a finalizer's work, so the kernel calls it as `finish`."""
        ir = harness.scratch_path("marks.ll")
        harness.run(harness.FERRY, "-r", "--spirv-target-env=SPV-IR", "-o", ir, translate(
            compiled(source, "-fno-threadsafe-statics"), "-mtriple=spirv64"))
        text = re.sub(r"(?m)^declare .*@finish.*", "", ir.read_text())
        module = translate(text.replace("@finish(", "@ferry.exit("), "--kernel=test")
        return self.initialized(module, 4)

    def test_destructors_run_in_the_opposite_order(self):
        source = cpp("""unsigned trace;
            struct Mark { unsigned digit; ~Mark() { trace = trace * 10 + digit; } } a{1}, b{2};
            extern "C" void finish();""", "static Mark c{3}; finish(); *out = trace;")
        self.assertEqual(self.after_exit(source), words([321]))
        self.assertIn("Finalizer", listing(compiled(source, "-fno-threadsafe-statics"),
                                           "-mtriple=spirv64"))

    def test_a_handler_runs_as_often_as_it_was_accepted(self):
        source = cpp("""unsigned trace; void step() { trace += 1000; }
            struct Mark { ~Mark() { trace *= 2; } } mark;
            extern "C" { void finish(); int atexit(void (*)()); }""", """
            unsigned accepted = 0;
            while (!atexit(step)) accepted++;
            finish(); *out = trace + accepted;""")
        self.assertEqual(self.after_exit(source), words([66033]))

    def test_a_call_that_passes_its_own_callee(self):
        source = cpp("""void step(void *) {}
            extern "C" int __cxa_atexit(void (*)(void *), void *, void *);""",
                     "*out = __cxa_atexit(step, (void *)__cxa_atexit, nullptr);")
        with self.assertRaisesRegex(harness.Failure, "'__cxa_atexit' is not defined"):
            translate(compiled(source), "--kernel=test", "-mtriple=spirv64")


if __name__ == "__main__":
    unittest.main()
