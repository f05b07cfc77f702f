"""OpenCL's exact builtins give on Vulkan, bit for bit, what an OpenCL runtime makes of them.

Either runtime will do for each value, since Intel's gets some saturations wrong.
"""

import functools
import itertools
import random
import re
import struct
import unittest

from support import accuracy, harness, opencl_builtins, vulkan

INTEGERS = {"char": 8, "uchar": 8, "short": 16, "ushort": 16, "int": 32, "uint": 32, "long": 64,
            "ulong": 64}
FLOATS = {name: format.bits for name, format in accuracy.FORMATS.items()}
WIDTHS = INTEGERS | FLOATS
SIGNED = {bits: name for name, bits in INTEGERS.items() if name[0] != "u"}
ROUNDINGS = ("", "_rte", "_rtz", "_rtp", "_rtn")
ITEMS, SLOT = 256, 64  # a slot has room for any result
EMULATED = "--device=-float16,-float64,-mul-extended,-rte32"


def integer_values(bits, generator):
    """Near powers of two, where conversions round and sums saturate, and anything."""
    value = generator.choice((0, 1 << bits - 1, 1 << generator.randrange(bits),
                              generator.getrandbits(bits) >> generator.randrange(bits),
                              generator.getrandbits(bits)))
    return (value + generator.randint(-1, 1)) * generator.choice((1, -1)) % (1 << bits)


def float_values(name, generator):
    """Edges, narrower types' ties and limits, and anything but subnormals, which may flush."""
    format = accuracy.FORMATS[name]
    tie = generator.randrange(1 << 12) * 2.0**generator.choice((-1, generator.randint(-38, 54)))
    limit = 2.0**generator.choice((7, 8, 15, 16, 31, 32, 63, 64))
    bits = generator.choice((
        generator.choice(accuracy.edge_values(format)), accuracy.random_value(format, generator),
        format.encode(limit) - generator.randrange(2),
        format.encode(tie) + generator.choice((0, 0, 1))))
    size = bits % (1 << format.bits - 1)
    if name != "half" and size < 1 << format.fraction_bits:
        size = 0
    return size | generator.getrandbits(1) << format.bits - 1


def operands(name, count, small=False):
    generator, bits = random.Random(name), WIDTHS[name]
    values = (accuracy.FORMATS[name].encode(generator.randint(-8, 8) / 2) if small else
              float_values(name, generator) if name in FLOATS else integer_values(bits, generator)
              for _ in range(count))
    return b"".join(value.to_bytes(bits // 8, "little") for value in values)


class Case(unittest.TestCase):
    def compare(self, name, lanes, statements, flags=((),), small=False):
        """Each statement has a, b and c, the input `in`, and a slot of its own at `out`."""
        load = "vload{}({}, in)".format if lanes else "in[{1}]".format
        body = "".join(f"  {{ {statement}; out += {SLOT}; }}\n" for statement in statements)
        source = harness.scratch_file(f"{name}{lanes}.cl", f"""
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void test(global uchar *out, global const {name} *in) {{
  int i = get_global_id(0);
  {name}{lanes} a = {load(lanes, "i")}, b = {load(lanes, "i + 1")}, c = {load(lanes, "i + 2")};
  out += i * {SLOT * len(statements)};
{body}}}""")
        job = harness.Job(source, operands(name, (ITEMS + 2) * 16, small),
                          ITEMS * SLOT * len(statements), ITEMS, 16)
        reference = functools.cache(lambda runtime: harness.run_kernels([job], runtime)[0].output)
        size = WIDTHS[name] // 8 * (lanes or 1)
        for each in flags:
            got, faults = vulkan.run_job(job, *each), {}
            for at in range(0, job.output_size, SLOT):
                ours = got.output[at:at + SLOT]
                if all(reference(runtime)[at:at + SLOT] != ours for runtime in harness.RUNTIMES):
                    item, index = divmod(at // SLOT, len(statements))
                    given = job.input[item * size:][:3 * size].hex(" ", size)
                    faults.setdefault(index, f"{statements[index]} of {given} is {ours.hex()}")
            with self.subTest(f"{name}{lanes}", flags=each):
                self.assertFalse(got.error or "\n".join(faults.values()))


def kept(name, lanes, expressions):
    """All NaNs count as one."""
    same = f"r = select(r, ({name}{lanes})12345, isnan(r));" if name in FLOATS and lanes else (
        "r = isnan(r) ? 12345 : r;" if name in FLOATS else "")
    return [f"{name}{lanes} r = {expression}; {same} *(global {name}{lanes} *)out = r"
            for expression in expressions]


class Integers(Case):
    def test_functions(self):
        for (name, bits), lanes in zip(INTEGERS.items(), itertools.cycle(("", 8, 2, ""))):
            signed = SIGNED[bits]
            calls = [*(f"{each}(a)" for each in ("clz", "ctz", "popcount")),
                     *(f"{each}(a, b)" for each in
                       "add_sat sub_sat hadd rhadd max min mul_hi rotate".split()),
                     *(f"{each}(a, b, c)" for each in ("mad_hi", "mad_sat", "bitselect", "select")),
                     "clamp(a, min(b, c), max(b, c))"]
            if bits == 32:
                calls += ["mul24(a >> 8, b >> 8)", "mad24(a >> 8, b >> 8, c)"]
            statements = kept(name, lanes, calls) + kept(f"u{signed}", lanes,
                                                         ["abs(a)", "abs_diff(a, b)"])
            statements += kept("int", "", [f"{each}(as_{signed}{lanes}(a))"
                                           for each in ("any", "all")])
            if bits < 64:
                statements += kept(name.replace(signed, SIGNED[2 * bits]), lanes,
                                   [f"upsample(a, as_u{signed}{lanes}(b))"])
            self.compare(name, lanes, statements, [(), (EMULATED,)] if bits >= 32 else [()])

    def test_shuffles(self):
        for name, lanes, length in ("uchar", 16, 4), ("uint", 2, 8), ("ulong", 4, 2):
            mask = f"vload{length}(i + 3, in)"
            self.compare(name, lanes,
                         kept(name, length, [f"shuffle(a, {mask})", f"shuffle2(a, b, {mask})"]))


class Floats(Case):
    def test_relations(self):
        for (name, bits), lanes in zip(FLOATS.items(), (8, "", 2)):
            tests = [*(f"{each}(a)" for each in "isfinite isinf isnan isnormal signbit".split()),
                     *(f"is{each}(a, b)" for each in "equal notequal greater greaterequal less "
                       "lessequal lessgreater ordered unordered".split()),
                     "isequal(a, a)", "!(a < b)", "!(a >= b)"]
            choices = ["bitselect(a, b, c)", f"select(a, b, as_{SIGNED[bits]}{lanes}(c))", "-a",
                       f"nan(as_u{SIGNED[bits]}{lanes}(a))"]
            self.compare(name, lanes, kept(SIGNED[bits] if lanes else "int", lanes, tests) +
                         kept(name, lanes, choices), [(), (EMULATED,)])

    def test_common_and_geometric_functions(self):
        """On numbers so short that nothing is rounded. Adding 0 makes a zero positive."""
        for name in FLOATS:
            calls = ["max(a, b)", "min(a, b.x)", "clamp(a, min(b, c), max(b, c))", "mix(a, b, c)",
                     "mix(a, b, c.x)", "step(a, b)", "step(a.x, b)", "smoothstep(a, a + 4, b)",
                     "mad(a, b, c)", "cross(a, b)", "dot(a, b)", "dot(a.xy, b.zw)",
                     "ldexp(a, (int4)i % 4)", "(fract(a, &b), b)"]
            if name == "float":
                calls += ["dot(a.x, b.x)", "length(a.x)", "distance(a.x, b.x)", "ldexp(a, i % 4)",
                          "frexp(a, (int4[1]){0})", "rint(fast_length(a) * fast_length(a) * 4)",
                          "rint(fast_distance(a, b) * fast_distance(a, b) * 4)",
                          "rint(fast_normalize(a) * length(a) * 2)",
                          "rint(sincos(a, &b) * 9) + rint(b * 900)"]
            self.compare(name, 4, kept(name, 4, [f"{call} + ({name})0" for call in calls]),
                         [(), (EMULATED,)], small=True)


class Conversions(Case):
    def test_from_integers(self):
        for name, lanes in zip(INTEGERS, itertools.cycle(("", "", 2))):
            statements = [each for goal in INTEGERS for each in kept(
                goal, lanes, [f"convert_{goal}{lanes}{mode}(a)" for mode in ("", "_sat")])]
            statements += [each for goal in FLOATS for each in kept(
                goal, lanes, [f"convert_{goal}{lanes}{mode}(a)" for mode in ROUNDINGS])]
            self.compare(name, lanes, statements, [(), (EMULATED,)] if WIDTHS[name] > 16 else [()])

    def test_a_driver_can_be_kept_from_folding(self):
        self.compare("long", "", kept("long", "", ["(float)(a >> 2)"]), [(EMULATED,)])

    def test_from_floats(self):
        """Intel's runtime turns a NaN into the greatest uint, and PoCL has no halves."""
        for name in FLOATS:
            statements = [each for goal in INTEGERS for each in kept(
                goal, "", [f"convert_{goal}_sat{mode}({'fmax(a, -1)' if goal == 'uint' else 'a'})"
                           for mode in ROUNDINGS[1:]])]
            statements += kept("int", "", [f"convert_int{mode}(fabs(a) < 1000 ? a : 0)"
                                           for mode in ROUNDINGS])
            statements += [each for goal in FLOATS for each in kept(
                goal, "", [f"convert_{goal}{mode}(a)" for mode in ROUNDINGS])]
            self.compare(name, "", statements, [(), (EMULATED,)])


class Memory(Case):
    def test_loads_and_stores(self):
        for name in "uchar", "short", "float":
            self.compare(name, "", ["prefetch(in, 4)", *(
                f"vstore{lanes}(vload{lanes}(i, in + 1), {int(lanes < 8)}, "
                f"(global {name} *)out + {int(lanes < 16)})" for lanes in (2, 3, 4, 8, 16))])

    def test_halves(self):
        loads = [f"vload{aligned}_half{lanes}(i, (global half *)in + {int(not aligned)}){tail}"
                 for aligned, lanes, tail in (("", "", ""), ("", 3, ".z"), ("a", 3, ".z"),
                                              ("", 16, ".sf"), ("a", 8, ".s5"))]
        self.compare("ushort", "", kept("float", "", loads))
        for name in "float", "double":
            stores = [f"vstore_half{mode}(isnan(a.x) ? 0 : a.x, 1, (global half *)out)"
                      for mode in ROUNDINGS]
            stores += [f"vstore{aligned}_half3_rtp(select(a, 0, isnan(a)), 2, (global half *)out)"
                       for aligned in ("", "a")]
            self.compare(name, 3, stores)


class Overloads(unittest.TestCase):
    OTHERS = re.compile(r"get_|async_|wait_|.*barrier|.*fence|printf|clock_|is_valid")

    @staticmethod
    def call(overload):
        arguments = []
        for index, parameter in enumerate(overload.parameters):
            source = "table" if "__constant" in parameter else "p"
            name = parameter.replace("__private", "")
            arguments.append(f"({name}){source}" if "*" in name else
                             f"((volatile global {name} *)p)[{index}]")
        call = f"{overload.name}({', '.join(arguments)});"
        return call if overload.result == "void" else f"*(global {overload.result} *)p = {call}"

    def test_all_are_valid_on_any_device(self):
        """Scalars, and the longest vectors or else those of three lanes."""
        calls = [self.call(each) for each in opencl_builtins.declared_overloads("spir64", "CL3.0")
                 if each.family() in ("conversions", "loads and stores", "others") and
                 not self.OTHERS.match(each.name) and not re.search(r"[248]\b", each.result) and
                 not (each.family() == "conversions" and "16" in each.result)]
        self.assertGreater(len(calls), 3000)
        source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + "".join(
            f"kernel void k{at}(global char *p, constant char *table) {{"
            f"{' '.join(calls[at:at + 50])} }}\n" for at in range(0, len(calls), 50))
        bitcode = harness.compile_opencl(harness.scratch_file("overloads.cl", source), "-O0",
                                         *opencl_builtins.WITH_HEADER)
        vulkan.translate(bitcode, "--buffers=addresses")
        module = vulkan.translate(bitcode, "--buffers=descriptors",
                                  "--device=-float16,-float64,-int8,-int16,-int64")
        self.assertNotRegex(harness.disassemble(module), r"OpType(Int|Float) (8|16|64)")


class Instructions(unittest.TestCase):
    """What OpenCL runtimes needn't have, against values worked out by hand."""

    def result(self, declarations, body, *flags):
        """The body makes the i64 %r from the i64 %x, which holds 0x80FF7F01_C0DEF00D."""
        source = harness.scratch_file("one.ll", f"""target triple = "spir64"
{declarations}
define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
  %x = load i64, ptr addrspace(1) %in
  %low = trunc i64 %x to i32
  %upper = lshr i64 %x, 32
  %high = trunc i64 %upper to i32
  {body}
  store i64 %r, ptr addrspace(1) %out
  ret void
}}""")
        output = harness.run_kernel(vulkan.translate(source, *flags), "vulkan", output_size=8,
                                    input=struct.pack("Q", 0x80FF7F01C0DEF00D))
        return int.from_bytes(output, "little")

    def call(self, result, name, arguments, *flags):
        types = ", ".join(argument.rsplit(" ", 1)[0] for argument in arguments.split(", "))
        widen = "bitcast" if result in ("i64", "<2 x i32>") else "zext"
        return self.result(f"declare {result} @__spirv_{name}({types})",
                           f"%v = call {result} @__spirv_{name}({arguments})\n"
                           f"%r = {widen} {result} %v to i64", *flags)

    def test_bit_fields(self):
        for name, arguments, wanted in (
                ("BitFieldUExtract", "i32 28, i32 12", 0x01C),
                ("BitFieldSExtract", "i32 24, i32 8", 2**64 - 0x40),
                ("BitFieldSExtract", "i32 64, i32 0", 0),
                ("BitFieldUExtract", "i32 0, i32 64", 0x80FF7F01C0DEF00D),
                ("BitFieldInsert", "i64 -86, i32 28, i32 8", 0x80FF7F0AA0DEF00D),
                ("BitFieldInsert", "i64 -1, i32 64, i32 0", 0x80FF7F01C0DEF00D)):
            self.assertEqual(self.call("i64", name, f"i64 %x, {arguments}"), wanted, arguments)
        self.assertEqual(self.call("i64", "BitReverse", "i64 %x"), 0xB00F7B0380FEFF01)
        self.assertEqual(self.call("i32", "BitCount", "i64 %x"), 32)

    def test_dot_products(self):
        signs = {"S": ("b", "b"), "U": ("B", "B"), "SU": ("b", "B")}
        for name, (left, right) in signs.items():
            factors = struct.unpack(f"4{left}4{right}", struct.pack("Q", 0x80FF7F01C0DEF00D))
            wanted = sum(x * y for x, y in zip(factors, factors[4:]))
            self.assertEqual(self.call("i32", f"{name}Dot", "i32 %low, i32 %high, i32 0"),
                             wanted % 2**32)
        self.assertEqual(self.call("i32", "UDotAccSat", "i32 %low, i32 %low, i32 -9, i32 0"),
                         2**32 - 1)
        self.assertEqual(
            self.call("i32", "SDotAccSat", "i32 %low, i32 %low, i32 2147483640, i32 0"), 2**31 - 1)

    def test_extended_products_by_halves(self):
        for name, product in (("U", 0xC0DEF00D * 0x80FF7F01),
                              ("S", (0xC0DEF00D - 2**32) * (0x80FF7F01 - 2**32))):
            self.assertEqual(product >> 32, self.result(
                f"declare {{i32, i32}} @__spirv_{name}MulExtended(i32, i32)",
                f"%p = call {{i32, i32}} @__spirv_{name}MulExtended(i32 %low, i32 %high)\n"
                "%v = extractvalue {i32, i32} %p, 1\n%r = zext i32 %v to i64",
                "--device=-mul-extended"))

    def test_bfloats(self):
        self.assertEqual(0xC0DF0000, self.result(
            "declare i16 @__spirv_ConvertFToBF16INTEL(float)\n"
            "declare float @__spirv_ConvertBF16ToFINTEL(i16)",
            "%f = bitcast i32 %low to float\n%b = call i16 @__spirv_ConvertFToBF16INTEL(float %f)\n"
            "%g = call float @__spirv_ConvertBF16ToFINTEL(i16 %b)\n"
            "%v = bitcast float %g to i32\n%r = zext i32 %v to i64"))

    def test_decorated_conversions(self):
        saturated, upward = "!0 = !{!1}\n!1 = !{i32 28}", "!0 = !{!1}\n!1 = !{i32 39, i32 2}"
        self.assertEqual(255, self.result(
            saturated, "%f = uitofp i32 %low to float\n"
            "%v = fptoui float %f to i8, !spirv.Decorations !0\n%r = zext i8 %v to i64"))
        self.assertEqual(0xC0DEF100, self.result(
            upward, "%f = uitofp i32 %low to float, !spirv.Decorations !0\n"
            "%r = fptoui float %f to i64"))

    def test_wrong_types_are_errors(self):
        for result, name, arguments, message in (
                ("i64", "ocl_sin", "i64 %x", "result of sin"),
                ("i32", "ocl_s_max", "i32 %low, i64 %x", "operand 2 of s_max"),
                ("i32", "ocl_s_clamp", "i32 %low", "takes more than 1"),
                ("i32", "ocl_clz", "i32 %low, i32 1", "argument 2")):
            with self.assertRaisesRegex(harness.Failure, message):
                self.call(result, name, arguments)


if __name__ == "__main__":
    unittest.main()
