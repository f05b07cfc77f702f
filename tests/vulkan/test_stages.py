"""Vertex and pixel shaders: what they draw, their reflection, and what is refused.

The classes whose names start with Drawn only draw, so they run on any device: see drawing.py.
"""

import math
import re
import struct
import subprocess
import unittest
from collections.abc import Callable, Sequence

from shader_text import (POSITION, READ_PLACE, builtin, location, stage_input, stage_output,
                         stage_shader)
from support import drawing, driver, harness
from support.drawing import LEVELS, Pixels, Scene, cover, hlsl, llvm
from support.kernel_text import attempt

SIZE = (8, 4)
CORNERS = [(-1, -1), (1, -1), (-1, 1)]  # of a triangle that covers the target
MAIN = "float4 main(float4 p : SV_Position) : SV_Target"
COLOR = stage_output("color", "<4 x float>", location(0))
FLAT, NO_PERSPECTIVE = (14,), (13,)

Expected = Callable[[int, int], Sequence[float] | None]


def between(values: Sequence[float], x: int, y: int) -> float:
    """What a pixel gets of a value at each of CORNERS."""
    u, v = (x + 0.5) / SIZE[0] / 2, (y + 0.5) / SIZE[1] / 2
    return values[0] * (1 - u - v) + values[1] * u + values[2] * v


class DrawingTest(unittest.TestCase):
    maxDiff = None

    def expect(self, pixels: Pixels, expected: Expected, tolerance: float = 1e-3) -> None:
        self.assertEqual(drawing.differences(pixels, expected, tolerance), [])

    def expect_of_pixel_shader(self, text: str, expected: Expected, version: str = "1.3",
                               **scene) -> None:
        for level in LEVELS:
            with self.subTest(level=level, version=version):
                pixel = hlsl(text, "ps", level, version=version)
                self.expect(Scene(**scene).draw(cover(), pixel, SIZE)[0], expected)


class DrawnVariables(DrawingTest):
    def test_structs_arrays_and_matrices(self):
        """The two stages are compiled at different levels."""
        nested = """struct Inner { float2 pair; float list[3]; };
            struct Between { float4 position : SV_Position; Inner inner : INNER;
                             matrix<float, 2, 2> square : SQUARE; float3 rows[2] : ROWS; };"""
        # clang crashes on an output that is a struct within a struct.
        vertex = """struct Between { float4 position : SV_Position; float2 pair : A;
                float list[3] : B; matrix<float, 2, 2> square : C; float3 rows[2] : D; };
            Between main(float2 corner : CORNER, float3 given[2] : GIVEN, uint which : WHICH) {
              Between o;
              o.position = float4(corner, 0, 1);
              o.pair = given[which].zx;
              for (uint i = 0; i < 3; i++)
                o.list[(i + which) % 3] = given[0][i];
              o.square[0][0] = corner.x; o.square[0][1] = corner.y;
              o.square[1][0] = given[1].y; o.square[1][1] = 7;
              o.rows[which] = given[0]; o.rows[1 - which] = given[1];
              return o;
            }"""
        pixel = nested + """struct Out { float4 a : SV_Target0; float4 b : SV_Target1;
                                         float4 c : SV_Target2; };
            Out main(Between i) {
              uint x = i.position.x, y = i.position.y;
              Out o = {i.inner.pair, i.inner.list[x % 3], i.position.x,
                       i.square[0][0], i.square[0][1], i.square[1][0], i.square[1][1],
                       i.rows[y % 2], i.position.y};
              return o;
            }"""
        given = [(1, 2, 3, 4, 5, 6), (9, 20, 31, 42, 53, 64), (-8, 17, -26, 35, -44, 53)]
        attributes = {"CORNER0": CORNERS, "GIVEN0": given, "WHICH0": [[1]] * 3}

        def at(index, x, y):
            return between([each[index] for each in given], x, y)
        for first, second in LEVELS, LEVELS[::-1]:
            with self.subTest(vertex=first, pixel=second):
                picture = Scene().draw(hlsl(vertex, "vs", first), hlsl(pixel, "ps", second), SIZE,
                                       attributes)
                self.expect(picture[0], lambda x, y: (at(5, x, y), at(3, x, y),
                                                      at((x - 1) % 3, x, y), x + 0.5))
                self.expect(picture[1], lambda x, y: ((x + 0.5) / 8 - 1, (y + 0.5) / 4 - 1,
                                                      at(4, x, y), 7))
                self.expect(picture[2], lambda x, y: (
                    *(at(3 - y % 2 * 3 + lane, x, y) for lane in range(3)), y + 0.5))

    def test_integers_booleans_and_doubles_come_from_the_first_vertex(self):
        shared = """struct Mixed { int whole; float part; };
            struct Between { float4 position : SV_Position; int2 words : A; bool truth : B;
                             bool3 truths : C; short small : D; unsigned short positive : E;
                             long large : F; double2 exact : G; Mixed mixed[2] : H; };"""
        vertex = shared + """Between main(float2 corner : CORNER, int n : N) {
              Between o;
              o.position = float4(corner, 0, 1); o.words = int2(n, -n); o.truth = n == 5;
              o.truths = int3(4, 5, 6) >= n; o.small = -1000 * n; o.positive = 13000 * n;
              o.large = (long)n << 40 | 3; o.exact = double2(1, 2) + n / 1099511627776.0l;
              o.mixed[0].whole = n + 1; o.mixed[0].part = n + 0.25;
              o.mixed[1].whole = n + 2; o.mixed[1].part = n + 0.75;
              return o;
            }"""
        pixel = shared + """struct Out { float4 a : SV_Target0; float4 b : SV_Target1;
                                         float4 c : SV_Target2; float4 d : SV_Target3; };
            Out main(Between i) {
              Mixed m = i.mixed[(uint)i.position.x % 2];
              Out o = {i.words, i.small, i.positive, i.truth, i.truths,
                       i.large >> 40, i.large & 255, i.exact.x > 1, i.exact.y > 2,
                       m.whole, m.part, 0, 0};
              return o;
            }"""
        for level in LEVELS:
            with self.subTest(level):
                picture = Scene().draw(hlsl(vertex, "vs", level), hlsl(pixel, "ps", level), SIZE,
                                       {"CORNER0": CORNERS, "N0": [[5], [1], [2]]})
                self.expect(picture[0], lambda x, y: (5, -5, -5000, 65000))
                self.expect(picture[1], lambda x, y: (1, 0, 1, 1))
                self.expect(picture[2], lambda x, y: (5, 3, 1, 1))
                self.expect(picture[3], lambda x, y: (6 + x % 2, 5.25 + x % 2 / 2))

    HALVES = "struct Between { float4 position : SV_Position; half3 h : H; half list[2] : L; };"

    def check_halves(self, bits: int, *flags: str):
        vertex = self.HALVES + """Between main(float2 corner : CORNER, half h : H) {
              Between o = {corner, 0, 1, h, -h, 0.5, h * 2, 3};
              return o;
            }"""
        pixel = self.HALVES + """float4 main(Between i) : SV_Target {
              return float4(i.h, i.list[(uint)i.position.y % 2]);
            }"""
        values = (1, 9, -7)
        for level in LEVELS:
            with self.subTest(level):
                modules = hlsl(vertex, "vs", level, *flags), hlsl(pixel, "ps", level, *flags)
                self.assertEqual([each["bits"] for each in modules[1].entry_points[0]["variables"]
                                  if each["name"] in ("H0", "L0")], [bits, bits])
                if bits == 16 and "lavapipe" in driver.MANIFEST:
                    self.skipTest("lavapipe crashes on interpolating 16 bits")
                picture = Scene().draw(*modules, SIZE,
                                       {"CORNER0": CORNERS, "H0": [[each] for each in values]})
                self.expect(picture[0], lambda x, y: (
                    h := between(values, x, y), -h, 0.5, 3 if y % 2 else 2 * h), 0.02)

    def test_halves(self):
        self.check_halves(32)

    def test_halves_of_16_bits(self):
        self.check_halves(16, "--device=+io16")

    def test_given_locations(self):
        """The stages list them in different orders, and a variable of two locations is last."""
        vertex = """struct Out { float4 position : SV_Position; float list[2] : A; double4 w : B; };
            Out main([[vk::location(3)]] float2 corner : CORNER) {
              Out o = {corner, 0, 1, 7, 6, 1, 2, 3, 4};
              return o;
            }"""
        pixel = """float4 main([[vk::location(2)]] double4 w : Y,
                               [[vk::location(0)]] float grid[2][1] : X) : SV_Target {
              return (float4)w + grid[1][0] * 10;
            }"""
        for level in LEVELS:
            with self.subTest(level):
                picture = Scene().draw(hlsl(vertex, "vs", level), hlsl(pixel, "ps", level), SIZE,
                                       {"CORNER0": CORNERS})
                self.expect(picture[0], lambda x, y: (61, 62, 63, 64))

    def test_system_values(self):
        """Each instance covers two rows with two triangles, of which the second faces away."""
        vertex = """BUILTIN(42) uint vertex; BUILTIN(43) uint instance;
            struct Out { float4 position : SV_Position; uint2 ids : IDS; };
            Out main() {
              uint corner = vertex % 3, side = vertex / 3;
              float x = corner == 1 ? 32 - side * 64.0 : 0, y = instance - 1.0 + (corner == 2);
              Out o = {x - 1, y - 1, 0.5, 2, vertex, instance};
              return o;
            }"""
        pixel = """BUILTIN(17) bool is_front; BUILTIN(7) uint primitive; BUILTIN(23) bool is_helper;
            struct Out { float4 a : SV_Target0; float4 b : SV_Target1; };
            Out main(float4 p : SV_Position, uint2 ids : IDS) {
              Out o = {p, ids, is_front + 2 * is_helper, primitive};
              return o;
            }"""
        for level in LEVELS:
            with self.subTest(level):
                picture = Scene().draw(hlsl(vertex, "vs", level), hlsl(pixel, "ps", level), SIZE,
                                       vertices=6, instances=2)
                self.expect(picture[0], lambda x, y: (x + 0.5, y + 0.5, 0.25, 0.5))
                self.expect(picture[1], lambda x, y: (3 * (x < 4), y // 2, x >= 4, x < 4))

    def test_depth_and_integer_targets(self):
        """One return writes over what came before it."""
        pixel = llvm(stage_shader(
            "pixel", READ_PLACE + """
            %wide = uitofp i32 %x to float
            %depth = fmul float %wide, 0.125
            store float %depth, ptr addrspace(8) @depth
            store [2 x <2 x i32>] [<2 x i32> <i32 1, i32 -2>, <2 x i32> <i32 3, i32 4>],
                  ptr addrspace(8) @words
            %lane = and i32 %x, 3
            %word = getelementptr i32, ptr addrspace(8) @words, i32 %lane
            %old = load i32, ptr addrspace(8) %word
            %new = add i32 %old, %y
            store i32 %new, ptr addrspace(8) %word
            %is_last = icmp eq i32 %y, 3
            br i1 %is_last, label %last, label %other
            other: ret void
            last: store float 1.0, ptr addrspace(8) @depth""",
            POSITION + stage_output("depth", "float", builtin(22))
            + stage_output("words", "[2 x <2 x i32>]", location(1))))
        picture = Scene().draw(cover(), pixel, SIZE)
        self.expect(picture[drawing.DEPTH], lambda x, y: [1 if y == 3 else x / 8])
        for target, words in (1, (1, 2**32 - 2)), (2, (3, 4)):
            self.expect(picture[target], lambda x, y: [
                (word + y * (x % 4 == 2 * target - 2 + lane)) % 2**32
                for lane, word in enumerate(words)])

    def test_interpolation_and_components(self):
        def shared(declare):
            return (declare("flat", "float", location(0), FLAT)
                    + declare("even", "float", location(1), NO_PERSPECTIVE)
                    + declare("low", "float", location(2))
                    + declare("high", "float", location(2), (31, 3)))
        vertex = llvm(stage_shader(
            "vertex", """
            %corner = load <4 x float>, ptr addrspace(7) @corner
            %n = load float, ptr addrspace(7) @n
            store <4 x float> %corner, ptr addrspace(8) @position
            store float %n, ptr addrspace(8) @flat
            store float %n, ptr addrspace(8) @even
            store float %n, ptr addrspace(8) @low
            store float 6.0, ptr addrspace(8) @high""",
            shared(stage_output) + stage_input("corner", "<4 x float>", location(0))
            + stage_input("n", "float", location(1))
            + stage_output("position", "<4 x float>", builtin(0), (18,))))
        pixel = llvm(stage_shader("pixel", "\n".join(
            f"""%{name} = load float, ptr addrspace(7) @{name}
            store float %{name}, ptr addrspace(8) getelementptr (float, ptr addrspace(8) @color,
                                                                 i32 {lane})"""
            for lane, name in enumerate(["flat", "even", "low", "high"])),
            shared(stage_input) + COLOR))
        values, weights = (1, 9, 17), (1, 2, 4)
        picture = Scene().draw(vertex, pixel, SIZE, {
            "corner": [(x * w, y * w, 0, w) for (x, y), w in zip(CORNERS, weights)],
            "n": [[each] for each in values]})
        self.expect(picture[0], lambda x, y: (
            1, between(values, x, y), between([n / w for n, w in zip(values, weights)], x, y)
            / between([1 / w for w in weights], x, y), 6), 0.01)

    def test_clip_distances(self):
        vertex = llvm(stage_shader(
            "vertex", """
            %corner = load <4 x float>, ptr addrspace(7) @corner
            store <4 x float> %corner, ptr addrspace(8) @position
            %xy = load <2 x float>, ptr addrspace(7) @corner
            %moved = fadd <2 x float> %xy, <float 0.5, float 0.5>
            store <2 x float> %moved, ptr addrspace(8) @clip, align 4""",
            stage_input("corner", "<4 x float>", location(0))
            + stage_output("position", "<4 x float>", builtin(0))
            + stage_output("clip", "[2 x float]", builtin(3))))
        picture = Scene().draw(vertex, hlsl(MAIN + "{ return 1; }", "ps"), SIZE,
                               {"corner": [(x, y, 0, 1) for x, y in CORNERS]})
        self.expect(picture[0], lambda x, y: [1] if x >= 4 and y >= 2 else None)

    def test_resources_and_constants_in_both_stages(self):
        vertex, pixel = RESOURCES
        for level in LEVELS:
            with self.subTest(level):
                scene = Scene({"Corners": struct.pack("6f", *sum(CORNERS, ())),
                               "Tint": struct.pack("4f", 2, 3, 0, 0), "Counts": bytes(4 * 32),
                               "Tables": [struct.pack("f", 10), struct.pack("f", 20)]},
                              struct.pack("2f", 0.5, 100), {3: struct.pack("i", 40)})
                picture = scene.draw(hlsl(vertex, "vs", level), hlsl(pixel, "ps", level), SIZE)
                self.expect(picture[0], lambda x, y: (103, 10 + x % 2 * 10, 0.5, 41.5))
                self.assertEqual(scene.read("Counts"), struct.pack("32I", *range(1, 33)))

    def test_inline_types(self):
        text = INLINE_TYPES + """
            [[vk::binding(0)]] StructuredBuffer<Pair> From;
            [[vk::binding(1)]] RWStructuredBuffer<Pair> To;
            Pair choose(Pair a, Pair b, bool first) { if (first) return a; return b; }
            """ + MAIN + """ {
              uint at = (uint)p.y * 8 + (uint)p.x;
              Pair pairs[2];
              pairs[0] = From[0];
              pairs[1] = From[1];
              To[at] = choose(pairs[at % 2], From[2], p.y < 2);
              return 1;
            }"""
        for level in LEVELS:
            with self.subTest(level):
                scene = Scene({"From": struct.pack("6f", *range(6)), "To": bytes(256)})
                scene.draw(cover(), hlsl(text, "ps", level), SIZE)
                self.assertEqual([*struct.iter_unpack("2f", scene.read("To"))],
                                 [(0, 1), (2, 3)] * 8 + [(4, 5)] * 16)


RESOURCES = """struct Pushed { float depth, gain; }; [[vk::push_constant]] Pushed pushed;
    [[vk::binding(2, 1)]] StructuredBuffer<float2> Corners;
    BUILTIN(42) uint vertex;
    float4 main() : SV_Position { return float4(Corners[vertex], pushed.depth, 1); }
    """, """struct Pushed { float depth, gain; }; [[vk::push_constant]] Pushed pushed;
    [[vk::binding(0)]] cbuffer Tint { float2 tint; };
    [[vk::binding(1)]] RWStructuredBuffer<uint> Counts;
    [[vk::binding(4, 3)]] StructuredBuffer<float> Tables[2];
    [[vk::constant_id(3)]] const int given = 4;
    [[vk::constant_id(8)]] const float kept = 1.5;
    """ + MAIN + """ {
      uint at = (uint)p.y * 8 + (uint)p.x;
      Counts[at] += at + 1;
      return float4(tint.y + pushed.gain, Tables[at % 2][0], p.z, given + kept);
    }"""

INLINE_TYPES = """namespace hlsl { namespace vk {
      template <typename T, T v> struct integral_constant { static constexpr T value = v; };
      template <typename T> struct Literal {};
    } }
    template <uint n> using Literal = vk::Literal<vk::integral_constant<uint, n> >;
    using Pair = __hlsl_spirv_type<23, 8, 8, float, Literal<2> >;
    """

DERIVATIVES = """#define ddx_coarse __builtin_hlsl_elementwise_ddx_coarse
    #define ddy_coarse __builtin_hlsl_elementwise_ddy_coarse
    float ddx_fine(float) __asm("__spirv_DPdxFine");
    float ddy_fine(float) __asm("__spirv_DPdyFine");
    """


class DrawnDerivatives(DrawingTest):
    """A device may take a coarse one from either row or column, so those are of `x*x + 3*y*y`."""

    @staticmethod
    def slopes(x: int, y: int) -> tuple[int, int]:
        return 2 * (x & ~1) + 2, 3 * (2 * (y & ~1) + 2)

    def test_each_kind(self):
        text = DERIVATIVES + """
            float fwidth_fine(float) __asm("__spirv_FwidthFine");
            float fwidth_coarse(float) __asm("__spirv_FwidthCoarse");
            struct Out { float4 a : SV_Target0; float4 b : SV_Target1; float4 c : SV_Target2; };
            Out main(float4 p : SV_Position) {
              float f = p.x * p.x + 3 * p.y * p.y, g = p.x * p.y;
              Out o = {ddx(f), ddy(f), ddx_coarse(f), ddy_coarse(f),
                       ddx_fine(g), ddy_fine(g), fwidth_fine(-g), fwidth_coarse(-f),
                       __builtin_spirv_fwidth(float2(f, -p.x)), ddy(half2(f, p.y))};
              return o;
            }"""
        for level in LEVELS:
            with self.subTest(level):
                picture = Scene().draw(cover(), hlsl(text, "ps", level), SIZE)
                self.expect(picture[0], lambda x, y: self.slopes(x, y) * 2)
                self.expect(picture[1], lambda x, y: (y + 0.5, x + 0.5, x + y + 1,
                                                      sum(self.slopes(x, y))))
                self.expect(picture[2], lambda x, y: (sum(self.slopes(x, y)), 1,
                                                      self.slopes(x, y)[1], 1))

    def test_where_a_quad_has_come_together_again(self):
        text = DERIVATIVES + """
            float search(uint x, uint y) {
              uint i = 0;
              for (; i < x + 2; i++) {
                if (i == y) continue;
                if (i * 3 == x + y + 2) return i * 10 + x;
                if (i > 3 + y) break;
              }
              return -1.0 - i;
            }
            """ + MAIN + """ {
              uint x = p.x, y = p.y;
              float4 sum = 0;
              for (uint i = 0; i <= x / 2; i++) {
                float found = search(x + i, y);
                if (i == y / 2 + 1) continue;
                sum.x += ddx_fine(found);
                switch ((x + y + i) % 3) { case 0: found += 5; case 1: found *= 2; break; }
                if (i % 2) sum.y += ddy_fine(found); else sum.z += ddx_fine(found);
                if (i == 2) { sum.w = ddy_fine(sum.x + found); break; }
              }
              return sum;
            }"""

        def search(x, y):
            for i in (i for i in range(x + 2) if i != y):
                if i * 3 == x + y + 2:
                    return i * 10 + x
                if i > 3 + y:
                    return -1 - i
            return -3 - x

        def across(f, x, y):
            return f(x | 1, y) - f(x & ~1, y)

        def down(f, x, y):
            return f(x, y | 1) - f(x, y & ~1)

        def expected(x, y):
            trips = [i for i in range(x // 2 + 1) if i != y // 2 + 1]
            trips = [i for i in trips if i <= 2 or 2 not in trips]

            def first(x, y):
                return sum(across(lambda x, y: search(x + i, y), x, y) for i in trips)

            def changed(i):
                return lambda x, y: [2 * (found := search(x + i, y)) + 10, 2 * found,
                                     found][(x + y + i) % 3]
            return (first(x, y), sum(down(changed(i), x, y) for i in trips if i % 2),
                    sum(across(changed(i), x, y) for i in trips if not i % 2),
                    down(first, x, y) + down(changed(2), x, y) if 2 in trips else 0)
        self.expect_of_pixel_shader(text, expected)

    def test_one_whose_only_use_is_in_a_branch(self):
        self.expect_of_pixel_shader(SUNK, lambda x, y: (
            (5 * self.slopes(x, y)[0], 0, 0, 0) if (x + y) % 2 else (0, 0, 0, 0)),
            resources={"Gain": struct.pack("4f", 5, 0, 0, 0), "Out": bytes(128)})

    def test_after_a_discard(self):
        text = DERIVATIVES + """
            void drop(uint x, uint y) {
              for (uint i = 0; i < x; i++)
                clip(float2(1, i * 3 == x + y ? -1 : 0));
            }
            [[vk::binding(0)]] RWStructuredBuffer<uint> Marks;
            """ + MAIN + """ {
              uint x = p.x, y = p.y;
              Marks[y * 8 + x] = 1;
              drop(x, y);
              Marks[y * 8 + x] = 2;
              float g = 0;
              for (uint i = 0; i <= x; i++)
                g += p.y * i;
              return float4(ddx_fine(g), ddy_fine(g), 0, 1);
            }"""

        def is_kept(x, y):
            return (x + y) % 3 or (x + y) // 3 >= x
        for version in "1.3", "1.2":
            for level in LEVELS:
                with self.subTest(level=level, version=version):
                    scene = Scene({"Marks": bytes(128)})
                    picture = scene.draw(cover(), hlsl(text, "ps", level, version=version), SIZE)
                    self.expect(picture[0], lambda x, y: (
                        ((x | 1) * (y + 0.5), x * (x + 1) / 2, 0, 1) if is_kept(x, y) else None))
                    self.assertEqual([*struct.unpack("32I", scene.read("Marks"))],
                                     [1 + bool(is_kept(x, y)) for y in range(4) for x in range(8)])

    def test_a_discard_that_nothing_watches(self):
        self.expect_of_pixel_shader(UNWATCHED, lambda x, y: None if 0 < x - y < 4 else (x * x,),
                                    "1.2")

    def test_a_discarded_pixel_is_a_helper(self):
        text = DERIVATIVES + "BUILTIN(23) bool is_helper;" + MAIN + """ {
              clip((uint)p.x % 2 ? -1.0 : 1.0);
              return float4(ddx_fine(is_helper), ddx_fine(__spirv_IsHelperInvocationEXT()), 0, 0);
            }"""
        self.expect_of_pixel_shader("bool __spirv_IsHelperInvocationEXT();\n" + text,
                                    lambda x, y: None if x % 2 else (1, 1))

    def test_in_compute_shaders(self):
        for group, place in ("4, 2, 1", "id % 4, id / 4"), \
                            ("8, 1, 1", "id / 4 * 2 + id % 2, id / 2 % 2"):
            text = DERIVATIVES + f"""[[vk::binding(0)]] RWStructuredBuffer<float4> Out;
                [numthreads({group})] void main(uint id : SV_GroupIndex) {{
                  uint2 at = uint2({place});
                  float2 p = at + 0.5;
                  float f = p.x * p.x + 3 * p.y * p.y;
                  Out[at.y * 4 + at.x] = float4(ddx_coarse(f), ddy_coarse(f), ddx_fine(p.x * p.y),
                                                ddy_fine(p.x * p.y));
                }}"""
            for level in LEVELS:
                with self.subTest(group=group, level=level):
                    scene = Scene({"Out": bytes(128)})
                    scene.dispatch(hlsl(text, "cs", level))
                    self.assertEqual([*struct.iter_unpack("4f", scene.read("Out"))],
                                     [(*self.slopes(x, y), y + 0.5, x + 0.5)
                                      for y in range(2) for x in range(4)])


# LLVM doesn't know that a derivative needs its neighbours, and moves it into the branch.
SUNK = """[[vk::binding(0)]] cbuffer Gain { float gain; };
    [[vk::binding(1)]] RWStructuredBuffer<float> Out;
    """ + MAIN + """ {
      float slope = ddx(p.x * p.x * gain);
      uint x = p.x, y = p.y;
      if ((x + y) % 2 == 0)
        return 0;
      Out[y * 8 + x] = slope;
      return float4(slope, 0, 0, 0);
    }"""

UNWATCHED = MAIN + """ {
      uint x = p.x, y = p.y, sum = 0;
      for (uint i = 0; i < x; i++) {
        if (i == y)
          clip(x - y - 3.5);
        sum += x;
      }
      return sum;
    }"""


class Instructions(unittest.TestCase):
    """What lavapipe, which computes in every lane anyway, can't tell."""

    def test_the_kind_of_discard(self):
        watched = UNWATCHED.replace("return sum", "return ddx((float)sum)")
        for text, version, expected in (
                (UNWATCHED, "1.2", ["OpKill"]), (UNWATCHED, "1.3", ["OpDemote"]),
                (watched, "1.2", ["SPV_EXT_demote", "OpDemote"])):
            with self.subTest(version):
                listing = harness.disassemble(hlsl(text, "ps", version=version).path)
                self.assertEqual(re.findall("OpKill|OpDemote|SPV_EXT_demote", listing), expected)

    def test_a_derivative_stays_before_the_branch(self):
        for level in LEVELS:
            listing = harness.disassemble(hlsl(SUNK, "ps", level).path)
            self.assertLess(listing.index("OpDPdx"), listing.index("OpBranchConditional"))

    def test_how_far_a_derivative_moves(self):
        """Counts the conditional branches before it."""
        def read(name):
            return f"%v = load float, ptr addrspace(10) {name}"
        loop = """br label %loop
            loop: %old = phi float [0.0, %entry], [%v, %loop]
            %v = fadd float %old, 1.0
            %more = fcmp olt float %v, %f
            br i1 %more, label %loop, label %branch
            branch:"""
        for before, within, expected in (
                ("", "%v = call float @llvm.sin.f32(float %f)", 0),
                ("", "%n = udiv i32 %x, 3\n%v = uitofp i32 %n to float", 0),
                ("", "%n = udiv i32 3, %x\n%v = uitofp i32 %n to float", 1),
                ("store float %f, ptr addrspace(10) @list", read("@list"), 0),
                ("", "store float %f, ptr addrspace(10) @list\n" + read("@list"), 1),
                ("", "%at = getelementptr float, ptr addrspace(10) @list, i32 %x\n" + read("%at"),
                 1),
                (loop, "", 1)):
            with self.subTest(before=before, within=within):
                module = llvm(stage_shader(
                    "pixel", READ_PLACE + f"""
                    %f = extractelement <4 x float> %position, i32 0
                    {before}
                    %is_near = icmp ult i32 %x, 4
                    br i1 %is_near, label %near, label %end
                    near: {within}
                    %slope = call float @llvm.spv.ddx.f32(float %v)
                    store float %slope, ptr addrspace(8) @color
                    br label %end
                    end:""", POSITION + COLOR
                    + "@list = internal addrspace(10) global [4 x float] zeroinitializer"))
                listing = harness.disassemble(module.path).partition("OpDPdx")[0]
                self.assertEqual(listing.count("OpBranchConditional"), expected)

    def test_extensions_need_no_flag(self):
        """Nor does `+all` choose NVIDIA's over its successor."""
        for stage, body, variable, flag, extension in (
                ("compute", "%d = call float @llvm.spv.ddx.f32(float 1.0)", "", "--spirv-ext=+all",
                 "KHR_compute_shader_derivatives"),
                ("vertex", "%v = load volatile i32, ptr addrspace(7) @v\n"
                 "store i32 %v, ptr addrspace(8) @w", stage_input("v", "i32", builtin(4426))
                 + stage_output("w", "i32", location(0)), "--target-env=vulkan1.0",
                 "KHR_shader_draw_parameters"),
                ("pixel", "store i32 1, ptr addrspace(8) @v",
                 stage_output("v", "i32", builtin(5014)), "--target-env=vulkan1.3",
                 "EXT_shader_stencil_export")):
            with self.subTest(extension):
                module = llvm(stage_shader(stage, body, variable, vulkan="1.0"), flag)
                self.assertIn(f'"SPV_{extension}"', harness.disassemble(module.path))


class Reflection(unittest.TestCase):
    maxDiff = None

    def test_slots(self):
        for level in LEVELS:
            [entry] = hlsl(RESOURCES[1], "ps", level).entry_points
            self.assertEqual((entry["name"], entry["role"], entry["stage"],
                              entry["push_constant_size"]), ("main", "shader", 0x10, 8))
            self.assertCountEqual([tuple(slot.values()) for slot in entry["slots"]], [
                ("resource", "Tint", 1, "descriptor", 6, 0, 0),
                ("resource", "Counts", 1, "descriptor", 7, 0, 1),
                ("resource", "Tables", 2, "descriptor", 7, 3, 4),
                ("push_constants", "pushed", "push_constant", 0, 8),
                ("specialization", "spec_constant", 3, 4),
                ("specialization", "spec_constant", 8, 4)])

    def test_variables(self):
        [entry] = hlsl("""float4 main(uint3 a[2] : A, float b : B, double4 c : C) : SV_Position {
            return a[1].x + b + c; }""", "vs").entry_points
        self.assertEqual(entry["stage"], 0x1)
        self.assertEqual([tuple(each.values()) for each in entry["variables"]], [
            ("A0", False, 0, 2, 0, False, 32, 3), ("B0", False, 2, 1, 0, True, 32, 1),
            ("C0", False, 3, 2, 0, True, 64, 4), ("SV_Position", True, 0, True, 32, 4)])

    def test_each_entry_point_of_a_library_has_its_own(self):
        module = hlsl("""[[vk::binding(0)]] StructuredBuffer<float4> A;
            [[vk::binding(1)]] StructuredBuffer<float4> B;
            [shader("vertex")] float4 first(uint i : I) : SV_Position { return A[i]; }
            [shader("pixel")] float4 second(float4 p : SV_Position) : SV_Target {
              return B[0] + p;
            }""", "lib")
        self.assertEqual([(entry["name"], [slot["name"] for slot in entry["slots"]])
                          for entry in module.entry_points], [("first", ["A"]), ("second", ["B"])])
        corners = b"".join(struct.pack("4f", x, y, 0, 1) for x, y in CORNERS)
        picture = Scene({"A": corners, "B": struct.pack("4f", 10, 20, 0, 0)}).draw(
            module, module, SIZE, {"I0": [[0], [1], [2]]})
        self.assertEqual(drawing.differences(picture[0], lambda x, y: (x + 10.5, y + 20.5)), [])


class Example(unittest.TestCase):
    """It reads the reflection through ferry.h."""

    @staticmethod
    def render(vertex: str, pixel: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [harness.FERRY.parent / "examples/render_vulkan", drawing.compile_hlsl(vertex, "vs"),
             drawing.compile_hlsl(pixel, "ps"), "36"],
            env=driver.ENVIRONMENT, capture_output=True, text=True, check=False)

    @staticmethod
    def seen(column: int, row: int) -> str:
        """Follows the ray through a pixel to the face that it enters by."""
        def turned_back(x: float, y: float, z: float) -> tuple[float, ...]:
            yz = complex(y, z) * complex(math.cos(0.5), math.sin(0.5))
            xz = complex(x, yz.imag) * complex(math.cos(0.6), -math.sin(0.6))
            return xz.real, yz.real, xz.imag
        eye, light = turned_back(0, 0.1, -6), turned_back(-0.5, -0.85, -0.1)
        ray = turned_back(((column + 0.5) / 38 - 1) / 2.3, ((row + 0.5) / 12.5 - 1) / 3.5, 1)
        for axis in range(3):
            side = math.copysign(1, eye[axis])
            u, v = (eye[other] + ray[other] * (side - eye[axis]) / ray[axis]
                    for other in range(3) if other != axis)
            if max(abs(u), abs(v)) < 1 and u * u + v * v >= 0.3:
                return " .:-=+*#%@"[int(5 + 5 * side * light[axis])]
        return " "

    def test_the_cube(self):
        text = (harness.ROOT / "examples/cube.hlsl").read_text()
        rows = self.render(text.replace("place_corner", "main"),
                           text.replace("shade(", "main(")).stdout.splitlines()
        self.assertEqual([*map(len, rows)], [76] * 25)
        wrong = [(x, y) for y in range(25) for x in range(76) if rows[y][x] != self.seen(x, y)]
        self.assertLess(len(wrong), 4, wrong)  # on edges

    def test_shaders_that_need_more(self):
        attribute = "float4 main(float4 p : P) : SV_Position { return p; }"
        for vertex, message in (RESOURCES[0], "needs a resource"), (attribute, "an attribute"):
            self.assertIn(message, self.render(vertex, UNWATCHED).stderr)


class Errors(unittest.TestCase):
    def refused(self, source, message: str) -> None:
        status, printed = attempt(source)
        self.assertEqual(status, 1)
        self.assertRegex(printed, rf"error: .*in function 'main': .*{message}")

    def test_missing_stages(self):
        for stage in "geometry", "hull", "domain", "mesh", "amplification", "raygeneration":
            with self.subTest(stage):
                self.refused(stage_shader(stage, ""), f"is a {stage} shader")

    def test_operations_in_the_wrong_stage(self):
        shared = "@shared = addrspace(3) global i32 undef"
        for stage, body, message in (
                ("vertex", "call void @llvm.spv.discard()", "no pixel to discard"),
                ("compute", "call void @llvm.spv.discard()", "no pixel to discard"),
                ("vertex", "%d = call float @llvm.spv.ddx.f32(float 1.0)", "no derivatives"),
                ("pixel", "%d = call double @llvm.spv.ddx.f64(double 1.0)", "of doubles"),
                ("pixel", "%i = call i32 @llvm.spv.thread.id.i32(i32 0)", "no workgroup"),
                ("vertex", "call void @llvm.spv.group.memory.barrier.with.group.sync()",
                 "no workgroup"),
                ("pixel", "store i32 1, ptr addrspace(3) @shared", "no groupshared memory")):
            with self.subTest(stage=stage, body=body):
                self.refused(stage_shader(stage, body, shared), f"{message}, at '")

    def test_a_group_without_quads(self):
        self.refused(stage_shader("compute", "%d = call float @llvm.spv.ddx.f32(float 1.0)")
                     .replace("4,2,1", "3,2,1"), "a derivative needs a group.*, at '")

    def test_variables(self):
        for stage, kind, decorations, message in (
                ("vertex", "<4 x float>", [builtin(15)], "a vertex shader has no input FragCoord"),
                ("compute", "float", [location(0)], "a compute shader has no inputs"),
                ("pixel", "i32", [builtin(15)], "FragCoord can't have the type"),
                ("pixel", "float", [FLAT], "needs a location"),
                ("pixel", "ptr", [location(0)], "no stage passes"),
                ("pixel", "<2 x float>", [location(0), (31, 3)], "doesn't fit")):
            with self.subTest(message):
                self.refused(stage_shader(stage, f"%v = load {kind}, ptr addrspace(7) @v",
                                          stage_input("v", kind, *decorations)), message)

    def test_locations_that_clang_overlaps(self):
        self.refused(drawing.compile_hlsl(
            "float4 main(double4 a : A, float b : B) : SV_Target { return a + b; }", "ps"),
            "two variables need the location 1")


if __name__ == "__main__":
    unittest.main()
