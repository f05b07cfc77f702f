"""C's library and compiler-rt's routines, against the host's."""

import math
import struct
import unittest

from support import harness
from support.c_programs import AS_KERNEL, ProgramTest, compiled, on_host, source_of
from support.kernel_text import GLOBAL, kernel, listing, translate, words

UNARY = """acos asin atan asinh atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor
    lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc
    ilogb lround llround lrint llrint""".split()
BINARY = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder".split()
OTHERS = ["acosh@(y)", "fma@(x, y, x)", "ldexp@(x, 5)", "scalbn@(x, -2)", "scalbln@(x, 3)",
          "frexp@(y, &n) + n", "modf@(y, &whole) * whole", "remquo@(y, x, &n) + (n & 7)",
          "lgamma@_r(-x, &n) * n", "(sincos@(x, &whole, &other), whole - 2 * other)",
          "lround@(-y * 1e9)", "!!isnan@(nan@(\"\"))", "isinf@(-y / 0.)", "finite@(y)"]


class Strings(ProgramTest):
    def test_each_routine(self):
        self.expect_as_on_host(source_of("""#define _GNU_SOURCE
            #include <stdlib.h>
            #include <string.h>
            #include <wchar.h>
            #define SIGN(x) (((x) > 0) - ((x) < 0) + 2)
            #define AT(p) ((p) ? (char *)(p) - text : 99)""", r"""
            char text[] = "ferry\xE0 boat", *to = (char *)(out + 64);
            const wchar_t wide[] = {5, -7, 9, 0};
            const char *bytes = (const char *)in;
            unsigned *o = out;
            *o++ = strlen(text); *o++ = strlen("");
            *o++ = strnlen(text, 3); *o++ = strnlen(text, 40);
            *o++ = wcslen(wide); *o++ = SIGN(wmemcmp(wide + 1, wide, 2));
            *o++ = AT(wmemchr(wide, 4, 3)) + (wmemchr(wide, 9, 3) - wide);
            for (int n = 0; n < 8; n += 3) {
              *o++ = SIGN(memcmp(text, "ferryA bo", n)); *o++ = !bcmp(text, "fetry  ", n);
              *o++ = SIGN(strncmp(text, "fer", n)); *o++ = AT(memchr(text, 'r', n));
              *o++ = AT(memrchr(text, 'r', n)); *o++ = SIGN(memcmp(bytes, bytes + 256, n)); }
            *o++ = SIGN(strcmp(text, "ferry")); *o++ = SIGN(strcmp("fe", text));
            *o++ = SIGN(strcmp(text, text)); *o++ = AT(strchr(text, 'r'));
            *o++ = AT(strchr(text, 0));
            *o++ = AT(strchr(text, 'z')); *o++ = AT(strrchr(text, 'r'));
            *o++ = AT(memchr(text, 0x1E0, 9));
            const char *patterns[] = {"", "ry", "rey f", "at", "atom", "z", text, "\xE0"};
            for (int i = 0; i < 8; i++) {
              out[128 + i] = strspn(text, patterns[i]) + strcspn(text, patterns[i]) * 100;
              out[140 + i] = AT(strpbrk(text, patterns[i])) + AT(strstr(text, patterns[i])) * 100; }
            memset(to, '#', 200); bzero(to + 190, 4);
            strcat(strcpy(to, text), "s"); strncat(to, text, 2);
            *o++ = stpcpy(to + 20, "ab") - to; strncpy(to + 30, "cd", 6); strncpy(to + 40, text, 3);
            *o++ = stpncpy(to + 50, "e", 3) - to; *o++ = (char *)mempcpy(to + 60, text, 4) - to;
            memcpy(to + 70, bytes, 30); memmove(to + 72, to + 70, 20);
            *o++ = abs(-(int)in[0] / 2); *o++ = llabs(-5000000000ll) >> 8; *o++ = ffs(in[1] << 4);
            *o++ = ffsll(0);"""), "-fno-builtin")

    def test_classes_of_characters(self):
        classes = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit".split()
        self.expect_as_on_host(source_of("#include <ctype.h>", f"""
            for (int c = -1; c < 255; c++)
              out[c + 1] = (unsigned)tolower(c) << 22 ^ (unsigned)toupper(c) << 12 ^
                {" ^ ".join(f"!is{name}(c) << {bit}" for bit, name in enumerate(classes))};"""),
                               "-fno-builtin", "-D__NO_CTYPE")

    def test_wide_characters_of_16_bits(self):
        source = source_of("""typedef __WCHAR_TYPE__ Wide; unsigned long wcslen(const Wide *);
            int wmemcmp(const Wide *, const Wide *, unsigned long);""", """
            const Wide text[] = {1, 0x8000, 3, 0, 5, 5, 5, 5, 5, 5, 0, 0};
            out[0] = wcslen(text); out[1] = wmemcmp(text + 1, text + 2, 1) > 0;""")
        self.expect(translate(compiled(source, "-fshort-wchar", "-fno-builtin"), *AS_KERNEL),
                    words([3, 1]))


class Math(ProgramTest):
    def test_each_function(self):
        calls = [*(f"{name}@(x)" for name in UNARY), *(f"{name}@(y, x)" for name in BINARY),
                 *OTHERS]
        for type, suffix in (("float", "f"), ("double", "")):
            source = source_of("#define _GNU_SOURCE\n#include <math.h>\n#undef isnan\n#undef isinf",
                               f"""{type} x = (in[0] & 255) / 16., y = x * 7, whole, other;
                int n; double *o = (double *)out;""" + "".join(
                                   f"*o++ = {call.replace('@', suffix)};" for call in calls))
            flags = ("-fno-builtin", "-O1")
            expected = struct.unpack("128d", on_host(source, *flags))
            module = translate(compiled(source, *flags), *AS_KERNEL)
            for runtime in harness.judges():
                results = struct.unpack("128d", harness.run_kernel(module, runtime))
                for call, result, right in zip(calls, results, expected):
                    self.assertTrue(math.isclose(result, right, rel_tol=4e-6 if suffix else 1e-14),
                                    f"{call} on {runtime} is {result}, not {right}")

    def test_the_direction_may_be_more_precise(self):
        source = kernel(f"""%x = call float @nexttowardf(float 1.0, double 1.0000000001)
            store float %x, {GLOBAL} %out""", "declare float @nexttowardf(float, double)")
        self.expect(translate(source), words([0x3F800001]))


A, B = -0x123456789ABCDEF0FEDCBA9876543211, 0x10000000000000003
# A name, the types of the result and the arguments, the arguments, and the result's bits.
ARITHMETIC = [
    ("__multi3", "i128 i128 i128", (A, B), A * B),
    ("__divti3", "i128 i128 i128", (A, B), -(-A // B)),
    ("__udivti3", "i128 i128 i128", (A, B), A % 2**128 // B),
    ("__modti3", "i128 i128 i128", (A, B), -(-A % B)),
    ("__umoddi3", "i64 i64 i64", (-1, 1000), (2**64 - 1) % 1000),
    ("__udivmodti4", "i128 i128 i128 ptr", (B, 7, "null"), B // 7),
    ("__ashlti3", "i128 i128 i32", (A, 70), A << 70),
    ("__ashrti3", "i128 i128 i32", (A, 70), A >> 70),
    ("__lshrdi3", "i64 i64 i32", (-1, 60), 15),
    ("__negti2", "i128 i128", (A,), -A),
    ("__cmpti2", "i32 i128 i128", (A, B), 0),
    ("__ucmpti2", "i32 i128 i128", (A, B), 2),
    ("__clzti2", "i32 i128", (B,), 63),
    ("__ctzdi2", "i32 i64", (2**40,), 40),
    ("__popcountti2", "i32 i128", (B,), 3),
    ("__paritysi2", "i32 i32", (7,), 1),
    ("__bswapsi2", "i32 i32", (0x11223344,), 0x44332211),
    ("__fixdfti", "i128 double", ("-1.0e30",), -int(1e30)),
    ("__fixunssfdi", "i64 float", ("0x43E0000000000000",), 2**63),
    ("__floatuntidf", "double i128", (2**100,), (1023 + 100) << 52),
    ("__floatdisf", "float i64", (-2,), 0xC0000000),
    ("__truncdfsf2", "float double", ("1.5",), 0x3FC00000),
    ("__truncsfbf2", "i16 float", ("1.5",), 0x3FC0),
    ("__extendbfsf2", "float i16", (0x3FC0,), 0x3FC00000),
    ("__powisf2", "float float i32", ("2.0", 3), 0x41000000),
]


class Arithmetic(ProgramTest):
    def test_each_kind(self):
        body, declarations, expected = "", "", b""
        for index, (name, types, arguments, result) in enumerate(ARITHMETIC):
            returned, *taken = types.split()
            given = ", ".join(f"{type} {value}" for type, value in zip(taken, arguments))
            declarations += f"declare {returned} @{name}({', '.join(taken)})\n"
            body += f"""%x{index} = call {returned} @{name}({given})
                %p{index} = getelementptr i128, {GLOBAL} %out, i32 {index}
                store {returned} %x{index}, {GLOBAL} %p{index}\n"""
            bits = {"float": 32, "double": 64}.get(returned) or int(returned[1:])
            expected += (result % 2**bits).to_bytes(16, "little")
        self.expect(translate(kernel(body, declarations), "--whole-program"), expected)

    def test_results_through_pointers(self):
        self.expect(translate(kernel(f"""%flag = getelementptr i32, {GLOBAL} %out, i32 2
            call i64 @__divmoddi4(i64 -17, i64 5, {GLOBAL} %out)
            call i64 @__mulodi4(i64 4294967296, i64 4294967296, {GLOBAL} %flag)""", f"""
            declare i64 @__divmoddi4(i64, i64, {GLOBAL})
            declare i64 @__mulodi4(i64, i64, {GLOBAL})""")), words([-2, -1, 1]))

    def test_complex_numbers(self):
        """Each part is exact, or only its class counts. Powers of two make quotients exact."""
        source = source_of("""typedef _Complex REAL Complex;
            #define FAR __builtin_inf()
            static const REAL parts[] = {0, 2, -2, FAR, -FAR, __builtin_nan("")};
            static unsigned code(REAL x) {
              return x != x ? 1 : x == FAR ? 2 : x == -FAR ? 3 : (int)(x * 4) + 50; }""", """
            for (int i = 0; i < 6 * 6 * 6 * 6; i++) {
              Complex z = {parts[i % 6], parts[i / 6 % 6]}, w = {parts[i / 36 % 6], parts[i / 216]};
              Complex both[] = {z * w, z / w};
              for (int j = 0; j < 4; j++)
                out[i % 250] = out[i % 250] * 101 + code(((REAL *)both)[j]); }
            volatile Complex huge = {0x1p100, 0x1p100}, greater = 0x1p103;
            out[250] = code(__imag__(greater / huge));""")
        self.expect_as_on_host(source, "-DREAL=float", targets=("", "spir64"))
        self.expect_as_on_host(source, "-DREAL=double", targets=("aarch64-linux-gnu",))


class Heap(ProgramTest):
    def test_algorithms_do_without_one(self):
        self.expect_as_on_host(source_of("#include <algorithm>", """std::copy(in, in + 40, out);
            std::stable_sort(out, out + 40, [](unsigned a, unsigned b) { return a % 7 < b % 7; });
            """, "cpp"))

    def test_each_form_comes_to_the_programs_own(self):
        heap = harness.scratch_file("heap.cpp", """#include <new>
            alignas(64) static char pool[512]; static unsigned used; unsigned trace;
            void *operator new(std::size_t size) { trace += size; return pool + (used += 64); }
            void *operator new(std::size_t size, std::align_val_t) { return pool; }
            void operator delete(void *p) noexcept { trace = trace * 31 + ((char *)p - pool); }
            void operator delete(void *, std::align_val_t by) noexcept { trace ^= (int)by; }
            """)
        main = source_of("""#include <new>
            extern unsigned trace; struct alignas(32) Wide { char bytes[96]; };""", """
            int *volatile p = new int; delete p; out[0] = trace;
            p = new int[3]; delete[] p; out[1] = trace;
            p = new (std::nothrow) int[5]; delete[] p; out[2] = trace;
            Wide *volatile wide = new Wide; delete wide; out[3] = trace;""", "cpp")
        together = harness.scratch_file("both.cpp", heap.read_text() + main.read_text())
        expected = on_host(together)
        self.expect(translate(compiled(together), *AS_KERNEL), expected)
        self.expect(translate(compiled(main), *AS_KERNEL, str(compiled(heap))), expected)
        self.assert_refused(compiled(source_of("", "*out = *new int[*in];", "cpp")), "'_Znam'",
                            *AS_KERNEL)


class Choice(ProgramTest):
    def test_abort_ends_the_work_item(self):
        self.expect(translate(compiled(source_of("void abort(void);", "out[0] = 1;"
                                                 "if (*in) abort(); out[1] = 2;")), *AS_KERNEL),
                    words([1, 0]))

    def test_the_programs_definition_wins(self):
        main = compiled(source_of("float cbrtf(float); unsigned long strlen(const char *);",
                                  'out[0] = cbrtf(8); out[1] = strlen((char *)in);'),
                        "-fno-builtin")
        own = compiled(harness.scratch_file("own.c", "float cbrtf(float x) { return 5; }"
                                            "unsigned long strlen(const char *s) { return 6; }"))
        self.expect(translate(main, *AS_KERNEL, str(own)), words([5, 6]))

    def test_a_name_with_another_signature_stays_an_import(self):
        source = kernel("call i32 @erf(i32 1)", "declare i32 @erf(i32)")
        self.assertIn('"erf" Import', listing(source))


if __name__ == "__main__":
    unittest.main()
