"""HLSL as clang compiles it: constant buffers' layout, optional features, and uniform indexes."""

import random
import re
import unittest
from collections.abc import Callable
from pathlib import Path

import device
from device import Input, Kind, pack, unpack
from support import harness
from support.kernel_text import attempt

# Debian's clang has no hlsl.h.
PRELUDE = """typedef unsigned int uint;
    typedef vector<uint, 2> uint2; typedef vector<uint, 3> uint3; typedef vector<uint, 4> uint4;
    [[vk::binding(0)]] RWStructuredBuffer<uint> Out;
    """
LANES = 8
MAIN = f"[numthreads({LANES}, 1, 1)] void main(uint id : SV_GroupIndex)"
BARRIER = "__builtin_hlsl_group_memory_barrier_with_group_sync();"


def compiled(text: str, level: str = "-O3") -> Path:
    ir = harness.scratch_path("shader.ll")
    harness.run(harness.CLANG, "--driver-mode=dxc", "-spirv", "-T", "cs_6_5", level,
                "-fspv-target-env=vulkan1.3", "-hlsl-no-stdinc", "-Xclang", "-emit-llvm",
                "-Fo", ir, harness.scratch_file("shader.hlsl", PRELUDE + text))
    return ir


def translated(text: str, level: str = "-O3") -> Path:
    return device.translate(compiled(text, level))


# A number of lanes, a struct's members, or an array's element and count.
Type = int | list["Type"] | tuple["Type", int]


class Layout:
    """A random constant buffer."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.structs: list[str] = []
        self.offsets: dict[str, int] = {}  # of each number, in words
        members = [self.type(2) for _ in range(self.random.randint(2, 4))]
        self.size = self.place(members, "", 0)
        fields = self.fields(members)
        self.text = "".join(self.structs) + f"[[vk::binding(1)]] cbuffer C {{ {fields} }};\n"

    def type(self, depth: int) -> Type:
        choice = self.random.randrange(3) if depth else 0
        if choice == 0:
            return self.random.choice([1, 2, 3, 3, 4])
        if choice == 1:
            return [self.type(depth - 1) for _ in range(self.random.randint(1, 3))]
        return self.type(depth - self.random.randrange(2)), self.random.randint(1, 3)

    def fields(self, members: list[Type]) -> str:
        return " ".join(self.declaration(member, f"m{i}") for i, member in enumerate(members))

    def declaration(self, type: Type, name: str) -> str:
        if isinstance(type, tuple):
            return self.declaration(type[0], f"{name}[{type[1]}]")
        if isinstance(type, int):
            return f"uint{type if type > 1 else ''} {name};"
        fields = self.fields(type)
        self.structs.append(f"struct S{len(self.structs)} {{ {fields} }};\n")
        return f"S{len(self.structs) - 1} {name};"

    def place(self, type: Type, path: str, at: int) -> int:
        """A struct, an array and each element start a row of four; for SPIR-V, clang aligns a
        vector to its size.
        """
        at += -at % (type if isinstance(type, int) and type < 3 else 4)
        if isinstance(type, int):
            for lane in range(type * ("?" not in path)):
                self.offsets[path[1:] + (f".{'xyzw'[lane]}" if type > 1 else "")] = at + lane
            return at + type
        if isinstance(type, list):
            for i, member in enumerate(type):
                # clang 22 takes a struct's padding for a member, so what follows any isn't read.
                is_read = not path or all(earlier == 4 for earlier in type[:i])
                at = self.place(member, f"{path}.{'m' if is_read else '?'}{i}", at)
        else:
            for i in range(type[1]):
                at = self.place(type[0], f"{path}[{i} + zero]", at + -at % 4)
        return at

    def shader(self, zero: str) -> str:
        reads = "".join(f"Out[{i}] = {path};\n" for i, path in enumerate(self.offsets))
        return f"{self.text}[numthreads(1, 1, 1)] void main() {{ uint zero = {zero};\n{reads} }}"


class ConstantBuffers(unittest.TestCase):
    def test_random_layouts(self) -> None:
        self.check(*range(2, 8))

    def test_a_vector_after_a_struct_that_holds_three_lanes(self) -> None:
        self.check(1, 14, 20)

    def check(self, *seeds: int) -> None:
        for seed in seeds:
            layout = Layout(seed)
            inputs = [Input(pack(0) * len(layout.offsets)),
                      Input(pack(*range(layout.size + 64)), 1, Kind.UNIFORM)]
            modules = [translated(layout.shader("Out[0]")),
                       translated(layout.shader("0"), "-Od" if seed % 2 else "-O3")]
            with self.subTest(layout.text, seed=seed):
                for output, _ in device.run_jobs([(module, inputs) for module in modules]):
                    self.assertEqual(dict(zip(layout.offsets, unpack(output))), layout.offsets)


def signed(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


SWITCH = "switch (x & 7) {{ {} default: r = {}; }}"

# Declarations, statements that compute `r` from `x` and `y`, and the same in Python.
IDIOMS: dict[str, tuple[str, str, Callable[[int, int], int]]] = {
    "narrowed division": ("", "r = (x & 255) / 7 + (y & 0xffff) % 10;",
                          lambda x, y: (x & 255) // 7 + (y & 0xffff) % 10),
    "narrowed divisor": ("", "r = (x & 255) / ((y & 127) + 1) + (x >> 16) % ((y >> 17) | 1);",
                         lambda x, y: (x & 255) // ((y & 127) + 1) + (x >> 16) % (y >> 17 | 1)),
    "narrowed signed division": ("", "r = ((int)x >> 25) / 3 + ((int)y >> 17) % 5;",
                                 lambda x, y: int((signed(x) >> 25) / 3) + (signed(y) >> 17)
                                 - 5 * int((signed(y) >> 17) / 5)),
    "narrowed vector": ("", "uint2 v = (uint2(x, y) & 255) / uint2(7, 9); r = v.x + v.y;",
                        lambda x, y: (x & 255) // 7 + (y & 255) // 9),
    "product overflows": ("", "r = y != 0 && x * y / y != x;", lambda x, y: x * y >= 2**32),
    "sum overflows": ("", "r = x + y < x ? ~0u : x + y;", lambda x, y: min(x + y, 2**32 - 1)),
    "byte overflows": ("", "r = (uint)(((int)x >> 24) + ((int)y >> 24) + 128) > 255;",
                       lambda x, y: not -128 <= (signed(x) >> 24) + (signed(y) >> 24) < 128),
    "clamped to a byte": ("", "int s = ((int)x >> 24) + ((int)y >> 24); s = s > 127 ? 127 : s;"
                          "r = s < -128 ? -128 : s;",
                          lambda x, y: max(-128, min((signed(x) >> 24) + (signed(y) >> 24), 127))),
    "sum": ("", "for (uint i = 0; i < x; i++) r += i;", lambda x, y: x * (x - 1) // 2),
    "sum of cubes": ("", "for (uint i = 0; i < x; i++) r += i * i * i;",
                     lambda x, y: (x * (x - 1) // 2) ** 2),
    "static bool": ("static bool f; uint g() { return f ? 4 : 9; }",
                    "if (x > 3) f = true; if (y) Out[id] = g(); r = g();",
                    lambda x, y: 4 if x > 3 else 9),
    "static of two values": ("static uint f = 6;", f"if (x & 1) f = 0; {BARRIER} r = f;",
                             lambda x, y: 0 if x & 1 else 6),
    "struct copy": ("struct Pair { uint a, b; };",
                    "Pair p[4]; for (uint i = 0; i < 4; i++) { p[i].a = x + i; p[i].b = y; }"
                    "p[x & 3] = p[y & 3]; r = p[1].a ^ p[2].b;",
                    lambda x, y: x + (y & 3 if x & 3 == 1 else 1) ^ y),
    "shared pair": ("groupshared uint g[16];", f"g[2 * id] = 0; g[2 * id + 1] = 0; {BARRIER}"
                    f"g[2 * id + (x & 1)] = y; {BARRIER} r = g[2 * id];",
                    lambda x, y: 0 if x & 1 else y),
    "filling loop": ("", "uint a[16]; for (uint i = 0; i < 16; i++) a[i] = x;"
                     "for (uint j = 0; j < (y & 15); j++) a[j] = 0; r = a[x & 15];",
                     lambda x, y: 0 if x & 15 < y & 15 else x),
    "copying loop": ("", "uint a[16], b[16]; for (uint i = 0; i < 16; i++) a[i] = x + i, b[i] = y;"
                     "for (uint j = 0; j < (y & 15); j++) b[j] = a[j]; r = b[x & 15];",
                     lambda x, y: x + (x & 15) if x & 15 < y & 15 else y),
    "shifting loop": ("", "uint a[17]; for (uint i = 0; i < 17; i++) a[i] = x + i;"
                      "for (uint j = 0; j < (y & 15); j++) a[j] = a[j + 1]; r = a[x & 15];",
                      lambda x, y: x + (x & 15) + (x & 15 < y & 15)),
    "zeroed array": ("", "uint a[5] = {0, 0, 0, 0, 0}; a[x % 5] = y; r = a[y % 5];",
                     lambda x, y: y * (x % 5 == y % 5)),
    "switch table": ("", SWITCH.format("".join(f"case {i}: r = {i**3 % 11}; break;"
                                               for i in range(6)), 77),
                     lambda x, y: (x & 7)**3 % 11 if x & 7 < 6 else 77),
    "narrowed switch": ("", "switch (x & 255) { case 0: r = y; break; case 7: r = y * y; break;"
                        "case 255: r = y / (x | 1); break; }",
                        lambda x, y: {0: y, 7: y * y, 255: y // (x | 1)}.get(x & 255, 0)),
    "set of numbers": ("", "x &= 63; r = x == 0 || x == 7 || x == 33 || x == 45 || x == 63;",
                       lambda x, y: x & 63 in (0, 7, 33, 45, 63)),
    "swapped bytes": ("", "r = (x >> 8 & 255 | (x & 255) << 8) + (y << 24 | y >> 24 |"
                      "(y & 0xff00) << 8 | y >> 8 & 0xff00);",
                      lambda x, y: (x >> 8 & 255 | (x & 255) << 8)
                      + int.from_bytes(pack(y), "big")),
    "sign extension": ("", "r = ((int)(x << 24) >> 24) + ((int)(y << 16) < 0);",
                       lambda x, y: (signed(x << 24) >> 24) + (y >> 15 & 1)),
    "rotation and count": ("", "for (uint v = x; v; v &= v - 1) r++; r += y << 5 | y >> 27;",
                           lambda x, y: x.bit_count() + (y << 5 | y >> 27)),
    "any lane": ("", "r = __builtin_hlsl_any(uint4(x, y, x ^ y, x + y) == 7);",
                 lambda x, y: 7 in (x, y, x ^ y, (x + y) % 2**32)),
    "byte to float": ("", "r = (uint)((float)(x & 255) * 0.5f + (float)(y >> 24));",
                      lambda x, y: (x & 255) // 2 + (y >> 24)),
    "fused product": ("", "r = (uint)__builtin_elementwise_fma((float)(x & 255), 3.0f,"
                      "(float)(y & 255));", lambda x, y: (x & 255) * 3 + (y & 255)),
    "remainder of floats": ("", "r = (uint)((float)(x & 4095) % 8.0f);", lambda x, y: x & 7),
}
XS = [0, 7, 255, 2**32 - 1, 2**31, 65537, 0x7f3456ed, 0x9abcdef2]
YS = [0, 3, 0x01010102, 2**32 - 1, 0x80008001, 65535, 0x7654321e, 13]


class OptionalIntegers(unittest.TestCase):
    def test_the_optimizer_adds_none(self) -> None:
        modules = {}
        for name, (declarations, statements, _) in IDIOMS.items():
            with self.subTest(name):
                modules[name] = translated(f"""{declarations} {MAIN} {{
                    uint x = Out[id], y = Out[id + {LANES}], r = 0; {statements} Out[id] = r; }}""")
                self.assertFalse(re.findall(r"Capability \w*(?:Int8|Int16|Int64|Bit\w+)",
                                            harness.disassemble(modules[name])))
        outputs = device.run_shaders([(module, XS + YS) for module in modules.values()])
        for name, output in zip(modules, outputs):
            with self.subTest(name):
                self.assertEqual(output[:LANES], unpack(pack(*map(IDIOMS[name][2], XS, YS))))

    def test_the_source_may_have_them(self) -> None:
        module = translated(f"""{MAIN} {{
            Out[id] = (uint)((unsigned long)Out[id] * Out[id + {LANES}] / 1000000007ul); }}""")
        [output] = device.run_shaders([(module, XS + YS)])
        self.assertEqual(output[:LANES], [x * y // 1000000007 % 2**32 for x, y in zip(XS, YS)])


BUFFERS = "RWStructuredBuffer<uint> In[3] : register(u1);"
PUSHED = "struct P { uint which, a, b, table[3]; }; [[vk::push_constant]] P pushed;"
PUSH_CONSTANTS = Input(pack(2, 11, 12, 20, 21, 22), kind=Kind.PUSH_CONSTANTS)


class Uniformity(unittest.TestCase):
    def run_statements(self, statements: str, expected: list[int]) -> str:
        """`Out[id]` starts as `id % 3`, and `In[i][0]` holds `30 + i`. Returns the listing."""
        module = translated(f"{BUFFERS}{PUSHED}{MAIN} {{ uint r = 0; {statements} Out[id] = r; }}")
        inputs = [Input(pack(*(i % 3 for i in range(LANES)))),
                  *(Input(pack(30 + i), 1) for i in range(3)), PUSH_CONSTANTS]
        [[output, *_]] = device.run_jobs([(module, inputs)])
        self.assertEqual(unpack(output), (expected * LANES)[:LANES])
        return harness.disassemble(module)

    def test_a_descriptor_that_may_vary_is_marked(self) -> None:
        for statements, expected in {
            "r = In[Out[id]][0];": [30, 31, 32],
            "if (id & 1) r = In[pushed.which][0]; else r = In[pushed.a - 11][0];": [30, 32],
            "uint i = 0; while (i * i < Out[id]) i++; r = In[i][0];": [30, 31, 32],
            "for (uint i = Out[id]; i <= pushed.which; i++) r += In[i][0];": [93, 63, 32],
        }.items():
            with self.subTest(statements):
                self.assertRegex(self.run_statements(statements, expected), r"%\w+ NonUniform\n")

    def test_a_uniform_descriptor_is_not(self) -> None:
        for statements, expected in {
            "r = In[1][0];": [31],
            "r = In[pushed.which - 1][0];": [31],
            "r = In[__builtin_hlsl_elementwise_clamp(pushed.a, 0u, 1u)][0];": [31],
            "for (uint i = 0; i <= pushed.which; i++) r += In[i][0];": [93],
        }.items():
            with self.subTest(statements):
                self.assertNotIn("NonUniform", self.run_statements(statements, expected))

    def test_push_constants_have_no_index_that_varies(self) -> None:
        for statements, expected in {
            "r = pushed.table[Out[id]];": [20, 21, 22],
            "if (id & 1) r = pushed.a; else r = pushed.b;": [12, 11],
            "switch (Out[id]) { case 0: r = pushed.b; break; case 1: r = pushed.which; break;"
            "default: r = pushed.table[1]; }": [12, 2, 21],
        }.items():
            with self.subTest(statements):
                self.assertNotRegex(self.run_statements(statements, expected),
                                    r"AccessChain %_ptr_PushConstant\w+ %\w+( %\w+)* %\d+\b")

    def test_a_uniform_index_reads_push_constants_in_place(self) -> None:
        self.assertNotIn(" Function\n",
                         self.run_statements("r = pushed.table[pushed.which];", [22]))


class Ordinary(unittest.TestCase):
    SOURCE = f"""groupshared uint ring[{LANES}];
        uint third(uint x) {{ return (uint)((float)x / 3.0f + 0.25f); }}
        {MAIN} {{
          ring[id] = 0;
          [loop] for (uint i = 0; i < Out[id]; i++) ring[id] += 3;
          [unroll] for (uint j = 0; j < 2; j++) ring[id] += 3;
          {BARRIER}
          [branch] if (id) Out[id] = third(ring[id - 1]);
        }}"""

    def test_has_no_warning_and_no_cost_for_clangs_zeros(self) -> None:
        for level in ("-Od", "-O3"):
            with self.subTest(level):
                ir = compiled(self.SOURCE, level)
                self.assertEqual(attempt(ir), (0, ""))
                module = device.translate(ir)
                self.assertEqual(harness.disassemble(module).count("OpControlBarrier"), 1)
                self.assertEqual(device.run_shaders([(module, range(LANES))]),
                                 [[0, *range(2, LANES + 1)]])


if __name__ == "__main__":
    unittest.main()
