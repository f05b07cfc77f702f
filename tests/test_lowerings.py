"""What other targets' programs contain: empty assembly, wide floats, C's printf, intrinsics."""

import math
import re
import struct
import unittest

from support import harness
from support.kernel_text import (GLOBAL, TRIPLE, KernelTest, as_file, attempt, kernel,
                                 listing, translate, words)

LOAD = f"%x = load i32, {GLOBAL} %in\n"


def stores(*values, step=4):
    return "".join(f"""\n%to{i} = getelementptr i8, {GLOBAL} %out, i32 {step * i}
                   store {value}, {GLOBAL} %to{i}""" for i, value in enumerate(values))


class EmptyAssembly(KernelTest):
    def check(self, body, *numbers):
        self.expect(translate(kernel(LOAD + body)), words(numbers), input=words([41, 42] * 4))

    def test_outputs_are_their_tied_inputs(self):
        self.check(r"""%all = call {i32, i32, i64, float} asm " \0A\09",
                "=r,=&r,=r,=r,3,r,2,0,1,~{cc}"(float 2.0, i32 9, i32 -1, i32 %x, i32 7)
            %a = extractvalue {i32, i32, i64, float} %all, 0
            %b = extractvalue {i32, i32, i64, float} %all, 1
            %c = extractvalue {i32, i32, i64, float} %all, 2
            %d = extractvalue {i32, i32, i64, float} %all, 3
            %low = trunc i64 %c to i32""" + stores("i32 %a", "i32 %b", "i32 %low", "float %d"),
                   41, 7, -1, 0x40000000)

    def test_a_register_ties_by_its_name(self):
        self.check('%y = call i32 asm "", "={r1},{r0},{r1}"(i32 3, i32 %x)' + stores("i32 %y"), 41)

    def test_pointers_and_odd_types(self):
        self.check(f"""%address = call i64 asm "", "=r,0"({GLOBAL} %in)
            %p = call {GLOBAL} asm "", "=r,0"(i64 %address)
            %bytes = load <5 x i8>, {GLOBAL} %p, align 4
            %odd = call i40 asm "", "=r,0"(<5 x i8> %bytes)""" + stores("i40 %odd"), 41, 42)

    def test_floats_of_lowered_types(self):
        for type, expected in (("<5 x float>", [41, 42, 41, 42, 41]), ("<3 x bfloat>", [41, 42]),
                               ("x86_fp80", [41, 42, 41])):
            self.check(f"""%a = load {type}, {GLOBAL} %in
                %b = call {type} asm "", "=r,0"({type} %a)""" + stores(f"{type} %b"), *expected)

    def test_memory_operands_as_rust_and_google_benchmark_write_them(self):
        self.check("""%box = alloca i32\n%other = alloca i32\n%copy = alloca i32
            store i32 %x, ptr %box
            call void asm sideeffect "", "r,~{memory}"(ptr %box)
            call void asm "", "=*m,*m"(ptr elementtype(i32) %box, ptr elementtype(i32) %box)
            call void asm "", "=*r|m,*0"(ptr elementtype(i32) %box, ptr elementtype(i32) %box)
            %y = call i32 asm "", "=*m|r,=r,0,1"(ptr elementtype(i32) %other, i32 5, i32 6)
            call void asm "", "=*r,*0"(ptr elementtype(i32) %copy, ptr elementtype(i32) %box)
            %a = load i32, ptr %box\n%b = load i32, ptr %other\n%c = load i32, ptr %copy"""
                   + stores("i32 %a", "i32 %b", "i32 %y", "i32 %c"), 41, 5, 6, 41)

    def test_an_untied_output_is_one_value(self):
        self.check('%y = call i32 asm "", "=r,r"(i32 %x)\n%z = add i32 %y, 3\n%d = sub i32 %z, %y'
                   + stores("i32 %d"), 3)

    def test_a_jump_falls_through(self):
        self.check("""%y = callbr i32 asm "", "=r,0,!i"(i32 %x) to label %next [label %join]
            next:\nbr label %join
            join:\n%z = phi i32 [%y, %next], [0, %entry]""" + stores("i32 %z"), 41)

    def test_the_extension_keeps_it_only_by_name(self):
        source = kernel('call void asm sideeffect "", ""()')
        self.assertIn("OpAsmCall", listing(source, "--spirv-ext=+SPV_INTEL_inline_assembly"))
        self.assertNotIn("OpAsmCall", listing(source, "--spirv-ext=+all"))
        self.assert_refused(kernel('callbr void asm "x", "!i"() to label %a [label %a]\na:'),
                            "assembly that jumps")


def extended(number, bits):
    """A finite or infinite number's bytes as an fp128 or x86_fp80, in 16."""
    significand, exponent = math.frexp(abs(number))
    digits = 113 if bits == 128 else 64
    field = 32767 if math.isinf(number) else exponent + 16382 if number else 0
    whole = 2**(digits - 1) if math.isinf(number) else int(significand * 2**digits)
    top = (math.copysign(1, number) < 0) << 15 | field
    return (top << bits - 16 | whole % 2**(bits - 16)).to_bytes(16, "little")


class WideFloats(KernelTest):
    other_runtimes = harness.VULKAN
    TYPES = (("fp128", 128, "0xL0123456789ABCDEF4000921FB54442D1"),
             ("x86_fp80", 80, "0xK4000C90FDAA22168C235"))
    TARGETS = ((), ("--max-integer-width=32",))
    MOVES = """%a = load T, P %in, align 16
        %second = getelementptr T, P %in, i32 1
        %b = load T, P %second, align 16
        %slot = alloca {i8, T}
        %field = getelementptr {i8, T}, ptr %slot, i32 0, i32 1
        store T %b, ptr %field
        %pair = load {i8, T}, ptr %slot
        %first = load i8, P %in
        %is_odd = trunc i8 %first to i1
        br i1 %is_odd, label %odd, label %join
        odd:
        %negated = call spir_func T @negate({i8, T} %pair)
        br label %join
        join:
        %merged = phi T [%negated, %odd], [C, %entry]
        %chosen = select i1 %is_odd, T C, T %a
        %frozen = freeze T %a
        %signed = call T @llvm.copysign(T %chosen, T %merged)
        %lanes = insertelement <3 x T> <T C, T C, T C>, T %b, i32 1
        %minus = fneg <3 x T> %lanes
        %plus = call <3 x T> @llvm.fabs(<3 x T> %minus)
        %lane = extractelement <3 x T> %minus, i32 %id
        %size = extractelement <3 x T> %plus, i32 1
        %bits = bitcast T %a to I
        %next = add I %bits, 1
        %above = bitcast I %next to T
        %shorts = bitcast T %b to S
        %back = bitcast S %shorts to T
        %entry.at = getelementptr {i8, [2 x T]}, P @table, i32 0, i32 1, i32 1
        %listed = load T, P %entry.at"""
    DECLARATIONS = """@table = addrspace(1) constant {i8, [2 x T]}
            {i8 1, [2 x T] [T zeroinitializer, T C]}
        define internal spir_func T @negate({i8, T} %pair) noinline {
          %x = extractvalue {i8, T} %pair, 1\n%y = fneg T %x\nret T %y }"""

    def test_moves_give_what_the_host_gives(self):
        names = "merged chosen frozen signed lane size above back listed".split()
        for type, bits, number in self.TYPES:
            meanings = {"T": type, "P": GLOBAL, "C": number, "I": f"i{bits}",
                        "S": f"<{bits // 16} x i16>"}
            text = f"""{self.DECLARATIONS}
                define spir_kernel void @test(P %out, P %in) {{
                entry:\n%id = load i32, P %out\n{self.MOVES}
                store <160 x i8> splat (i8 -1), P %out, align 16
                {stores(*(f"T %{name}" for name in names), step=16)}\nret void }}"""
            source = as_file(TRIPLE + re.sub(r"\b[TPCIS]\b", lambda m: meanings[m[0]], text))
            for flags in self.TARGETS:
                self.expect(translate(source, *flags), harness.run_on_host(source, output_size=160),
                            name=f"{type} {flags}")

    def test_extension_is_exact(self):
        for narrow, code, least in (("half", "e", 2**-24), ("float", "f", 2**-149),
                                    ("double", "d", 2**-1074)):
            numbers = [0.0, -0.0, 1.0, -1.3330078125, 65504.0, least, -37 * least, -math.inf]
            for type, bits, _ in self.TYPES:
                quiet = (0x7FFF8 << 108 if bits == 128 else 0x7FFFC << 60).to_bytes(16, "little")
                source = kernel(f"""%from = getelementptr {narrow}, {GLOBAL} %in, i32 %id
                    %to = getelementptr {type}, {GLOBAL} %out, i32 %id
                    %x = load {narrow}, {GLOBAL} %from
                    %y = fpext {narrow} %x to {type}\nstore {type} %y, {GLOBAL} %to""")
                self.expect(translate(source), b"".join(extended(x, bits) for x in numbers) + quiet,
                            9, input=struct.pack(f"9{code}", *numbers, math.nan),
                            name=f"{narrow} {type}")

    def test_the_rest_is_refused(self):
        for line in ("fadd fp128 %x, %x", "fcmp olt fp128 %x, %x", "fptrunc fp128 %x to double",
                     "fptosi fp128 %x to i32", "uitofp i32 %id to fp128",
                     "call fp128 @llvm.minnum(fp128 %x, fp128 %x)",
                     "call i1 @llvm.is.fpclass(fp128 %x, i32 3)",
                     "call spir_func fp128 @__spirv_ocl_sin(fp128 %x)"):
            with self.subTest(line):
                self.assert_refused(kernel(f"%x = load fp128, {GLOBAL} %in\n%y = {line}",
                                           "declare spir_func fp128 @__spirv_ocl_sin(fp128)"),
                                    "in function 'test': no device computes with fp128")


def literal(name, text, space=1):
    data = text.encode() + b"\0"
    spelled = "".join(f"\\{byte:02X}" for byte in data)
    return f'@{name} = private addrspace({space}) constant [{len(data)} x i8] c"{spelled}"\n'


class Printing(unittest.TestCase):
    RELAXED = "--spirv-ext=+SPV_EXT_relaxed_printf_string_address_space"

    def assert_printed(self, *cases):
        modules = [translate(source) for source, _ in cases]
        for runtime in harness.judges():
            results = harness.run_kernels([harness.Job(module, words([1, 0, 2]))
                                           for module in modules], runtime)
            self.assertEqual([result.error or result.printed for result in results],
                             [text for _, text in cases], runtime)

    @staticmethod
    def simple(name="printf", space=1):
        def generic(symbol):
            return (f"ptr addrspace(4) addrspacecast (ptr addrspace({space}) {symbol} "
                    "to ptr addrspace(4))")
        return kernel(LOAD + f"""call spir_func i32 (ptr addrspace(4), ...) @{name}(
                          {generic("@format")}, i32 %x, {generic("@word")})""",
                      literal("format", "%d%% %.3s\n", space) + literal("word", "apple", space)
                      + f"declare spir_func i32 @{name}(ptr addrspace(4), ...)")

    def test_each_name_and_space(self):
        names = ("printf", "_Z6printfPKcz", "_Z6printfPU3AS4Kcz", "__spirv_ocl_printf",
                 "_Z18__spirv_ocl_printfPU3AS4Kcz", "_Z18__spirv_ocl_printfIJiPKcEEiS1_DpT_")
        self.assert_printed(*((self.simple(name, i % 3), "1% app\n")
                              for i, name in enumerate(names)))

    def test_the_extension_keeps_the_space_only_by_name(self):
        self.assertIn("relaxed_printf", listing(self.simple(), self.RELAXED))
        self.assertNotIn("relaxed_printf", listing(self.simple(), "--spirv-ext=+all"))

    def test_choices_slots_tables_and_helpers(self):
        source = harness.scratch_file("print.c", r"""
            int printf(const char *, ...);
            static const char *const names[] = {"zero", "one", "two"};
            static __attribute__((noinline)) void tell(const char *what, int n) {
              printf(what, n);
            }
            static const char *parity(int n) { return n & 1 ? "is odd" : "is even"; }
            void body(__attribute__((opencl_global)) int *in) {
              const char *format = "xx%s %s\n";
              for (int i = 0; i < 3; i++) {
                printf(format + 2, names[in[i]], parity(in[i]) + 3);
                if (in[i] == 0)
                  format = "yy%s: %s\n";
              }
              tell("a%d\n", in[0]);
              tell("b%d\n", in[2]);
              printf("plain\n");
              printf(in[0] ? "yes\n" : "no\n");
              printf("!");
              printf("\n");
            }""")
        cases = []
        for level in ("-O0", "-O2"):
            text = harness.run(harness.CLANG, "-target", "spir64", level, "-S", "-emit-llvm", "-w",
                               source, "-o", "-")
            cases.append((text + f"""define spir_kernel void @test({GLOBAL} %out, {GLOBAL} %in) {{
                              call spir_func void @body({GLOBAL} %in)\nret void }}""",
                          "one odd\nzero even\ntwo: even\na1\nb2\nplain\nyes\n!\n"))
        self.assert_printed(*cases)

    def test_many_combinations_are_selected(self):
        choices = "".join(f"""%is{i} = icmp eq i32 %x, {i}
            %s{i} = select i1 %is{i}, {GLOBAL} @yes, {GLOBAL} @no\n""" for i in range(10))
        module = translate(kernel(
            f"""{LOAD}{choices}call spir_func i32 ({GLOBAL}, ...) @printf({GLOBAL} @format,
                {", ".join(f"{GLOBAL} %s{i}" for i in range(10))})""",
            literal("format", "%s" * 10) + literal("yes", "y") + literal("no", "n")
            + f"declare spir_func i32 @printf({GLOBAL}, ...)"))
        [result] = harness.run_kernels([harness.Job(module, words([8]))])  # PoCL needs constants
        self.assertEqual(result.printed, "nnnnnnnnyn")

    def test_length_modifiers(self):
        source = kernel("""call spir_func i32 (ptr addrspace(2), ...) @printf(
            ptr addrspace(2) @format,
            i64 -5000000000, i64 u0x123456789, i32 7, i64 -1, i64 -2, i32 3)""",
                        literal("format", "%lld %012zx %zu %ju %td %hd %%lld\n", 2)
                        + "declare spir_func i32 @printf(ptr addrspace(2), ...)")
        self.assert_printed((source, f"-5000000000 000123456789 7 {2**64 - 1} -2 3 %lld\n"))
        self.assertNotIn("%uchar_122", listing(source))  # no z

    def test_puts_and_putchar(self):
        body = f"""call spir_func i32 @puts({GLOBAL} @text)
            %c = call spir_func i32 @putchar(i32 321)\ncall spir_func i32 @putchar(i32 %c)"""
        declared = literal("text", "100%d") + f"declare spir_func i32 @puts({GLOBAL})\n"
        self.assert_printed(
            (kernel(body, declared + "declare spir_func i32 @putchar(i32)"), "100%d\nAA"),
            (kernel(body, declared + "define spir_func i32 @putchar(i32) { ret i32 0 }"),
             "100%d\n"))

    def test_a_format_that_may_change_needs_the_extension(self):
        for source in (self.simple().replace("constant [", "global ["),
                       self.simple().replace("private", "weak")):
            status, diagnostics = attempt(source)
            self.assertEqual(status, 1)
            self.assertIn(self.RELAXED[13:], diagnostics)


class StatedAccuracy(unittest.TestCase):
    EXTENSION = "--spirv-ext=+SPV_INTEL_fp_max_error"
    UNARY = {name: getattr(math, name) for name in """sqrt sin cos tan sinh cosh tanh asin acos atan
             asinh atanh exp expm1 log log2 log10 log1p erf erfc""".split()} | {
        "rsqrt": lambda x: x**-0.5, "exp2": lambda x: 2**x, "exp10": lambda x: 10**x}
    BINARY = {"fadd": float.__add__, "fsub": float.__sub__, "fmul": float.__mul__,
              "fdiv": float.__truediv__, "frem": math.fmod, "atan2": math.atan2,
              "hypot": math.hypot, "pow": math.pow}
    CODES = {"half": ("e", 11), "float": ("f", 24), "double": ("d", 53)}

    @staticmethod
    def call(name, result, arguments, error):
        """A call, and the declaration that it needs."""
        types = ", ".join(argument.rsplit(" ", 1)[0] for argument in arguments)
        stated = f'"fpbuiltin-max-error"="{error}"' if error else ""
        return (f"call {result} @llvm.fpbuiltin.{name}.x({', '.join(arguments)}) {stated}",
                f"declare {result} @llvm.fpbuiltin.{name}.x({types})\n")

    def every_operation(self, lane, lanes, error):
        """A kernel, its input, and what it stores in slots of 64 bytes."""
        type = f"<{lanes} x {lane}>" if lanes > 1 else lane
        xs, ys = [0.15625 + i / 8 for i in range(lanes)], [1.75 + i / 4 for i in range(lanes)]
        x, y = f"{type} %x", f"{type} %y"
        rows = [*((name, [x], map(model, xs)) for name, model in self.UNARY.items()),
                *((name, [y, x], map(model, ys, xs)) for name, model in self.BINARY.items()),
                ("acosh", [y], map(math.acosh, ys)), ("ldexp", [x, "i32 3"], [8 * v for v in xs])]
        calls = [self.call(name, type, arguments, error) for name, arguments, _ in rows]
        both = self.call("sincos", "void", [x, "ptr %sine", "ptr %cosine"], error)
        body = f"""%sine = alloca {type}\n%cosine = alloca {type}
            %second = getelementptr i8, {GLOBAL} %in, i32 64
            %x = load {type}, {GLOBAL} %in\n%y = load {type}, {GLOBAL} %second
            {both[0]}\n%s = load {type}, ptr %sine\n%c = load {type}, ptr %cosine\n"""
        body += "\n".join(f"%r{i} = {call}" for i, (call, _) in enumerate(calls))
        body += stores(*(f"{type} %r{i}" for i in range(len(rows))), f"{type} %s", f"{type} %c",
                       step=64)
        data = b"".join(struct.pack(f"{lanes}{self.CODES[lane][0]}", *values).ljust(64, b"\0")
                        for values in (xs, ys))
        wanted = [(name, [*values]) for name, _, values in rows]
        wanted += [("sine", [*map(math.sin, xs)]), ("cosine", [*map(math.cos, xs)])]
        return kernel(body, "".join(text for _, text in [*calls, both])), data, wanted

    def test_results_are_within_the_error(self):
        forms = (("float", 1, "16.0"), ("float", 4, "0.6f"), ("float", 5, "1"), ("half", 2, "0.6"),
                 ("double", 3, "16.0"))
        made = [self.every_operation(*form) for form in forms]
        jobs = [harness.Job(translate(source), data, 64 * len(wanted))
                for source, data, wanted in made]
        for runtime in harness.judges():
            for (lane, lanes, error), (_, _, wanted), result in zip(
                    forms, made, harness.run_kernels(jobs, runtime)):
                if lane == "half" and "cl_khr_fp16" not in harness.features(runtime):
                    continue
                self.assertEqual(result.error, "", (runtime, lane))
                code, digits = self.CODES[lane]
                for slot, (name, values) in enumerate(wanted):
                    for got, exact in zip(struct.unpack_from(f"{lanes}{code}", result.output,
                                                             64 * slot), values):
                        ulp = 2.0**(math.frexp(exact)[1] - digits)
                        self.assertLessEqual(abs(got - exact), float(error.rstrip("f")) * ulp,
                                             (runtime, lane, lanes, name))

    def single(self, name, type, error):
        call, declaration = self.call(name, type, [f"{type} %x"] * (1 + (name in self.BINARY)),
                                      error)
        return kernel(f"%x = load {type}, {GLOBAL} %in\n%y = {call}" + stores(f"{type} %y"),
                      declaration)

    def test_the_narrowest_type_that_will_do(self):
        for name, type, error, working in (
                ("sin", "float", "", "float"), ("sin", "float", "4.0", "float"),
                ("sin", "float", "3.9", "double"), ("sin", "half", "2", "half"),
                ("sin", "half", "1", "float"), ("fdiv", "half", "0.5", "double"),
                ("fdiv", "float", "0.0f", "double"), ("fadd", "float", "0.0f", "float"),
                ("sqrt", "double", "0.0f", "double"), ("sin", "bfloat", "1", "float")):
            with self.subTest((name, type, error)):
                self.assertEqual(attempt(self.single(name, type, error)), (0, ""))
                self.assertRegex(listing(self.single(name, type, error)),
                                 rf"Op(FDiv|FAdd|ExtInst) %{working} ")

    def test_what_opencl_cannot_promise(self):
        for type, status in (("float", 0), ("double", 1)):
            outcome = attempt(self.single("sin", type, "0.5"))
            self.assertEqual(outcome[0], status)
            self.assertIn("SPV_INTEL_fp_max_error", outcome[1])

    def test_the_extension_passes_the_error_on(self):
        source, _, wanted = self.every_operation("float", 4, "0.75")
        text = listing(source, self.EXTENSION)
        self.assertEqual(text.count("FPMaxErrorDecorationINTEL 0.75"), len(wanted))
        self.assertNotIn("%double", text)

    def test_bad_calls(self):
        for source, message in ((self.single("sin", "i32", "1"), "doesn't have these types"),
                                (self.single("sin", "float", "high"), "not a decimal number")):
            self.assertIn(message, attempt(source)[1])


@unittest.skipIf(int(harness.run(harness.CLANG, "-dumpversion").split(".")[0]) < 22,
                 "older versions lack some of these intrinsics")
class BackEndIntrinsics(KernelTest):
    def test_integers(self):
        for bits, code in ((16, "h"), (32, "i"), (64, "q")):
            numbers = [0, -1, 1, 0x50 << bits - 8, -96]
            for name, model in (
                    ("sign", lambda x: (x > 0) - (x < 0)),
                    ("firstbitlow", lambda x: (x & -x).bit_length() - 1),
                    ("firstbituhigh", lambda x: (x % 2**bits).bit_length() - 1),
                    ("firstbitshigh", lambda x: max(x, ~x).bit_length() - 1)):
                source = kernel(f"""%x = load <4 x i{bits}>, {GLOBAL} %in
                    %last = getelementptr i{bits}, {GLOBAL} %in, i32 4
                    %y = load i{bits}, {GLOBAL} %last
                    %a = call <4 x i32> @llvm.spv.{name}(<4 x i{bits}> %x)
                    %b = call i32 @llvm.spv.{name}(i{bits} %y)"""
                                + stores("<4 x i32> %a", "i32 %b", step=16))
                self.expect(translate(source), words(map(model, numbers)),
                            input=struct.pack(f"5{code}", *numbers), name=f"{name} {bits}")

    def test_floats(self):
        numbers = [-1.25, 0.0, 0.5, 2.75]
        for name, result, output in (("frac", "float", struct.pack("4f", 0.75, 0, 0.5, 0.75)),
                                     ("saturate", "float", struct.pack("4f", 0, 0, 0.5, 1)),
                                     ("sign", "i32", words([-1, 0, 1, 1]))):
            source = kernel(f"""%x = load <4 x float>, {GLOBAL} %in
                %y = call <4 x {result}> @llvm.spv.{name}(<4 x float> %x)"""
                            + stores(f"<4 x {result}> %y"))
            self.expect(translate(source), output, input=struct.pack("4f", *numbers), name=name)

    def test_hints(self):
        self.expect(translate(kernel(LOAD + """%slot = alloca i32
            call void @llvm.spv.lifetime.start(i64 4, ptr %slot)
            call void @llvm.spv.assume(i1 true)
            %y = call i32 @llvm.spv.expect(i32 %x, i32 1)
            call void @llvm.spv.lifetime.end(i64 4, ptr %slot)""" + stores("i32 %y"))),
                    words([41]), input=words([41]))


if __name__ == "__main__":
    unittest.main()
