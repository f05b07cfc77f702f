"""Images and samplers, through `__spirv_*` calls and `target("spirv.*")` types.

Every texel says where it is, so a result shows which one was chosen. The class Drawn only draws, so
it runs on any device: see drawing.py.
"""

import re
import struct
import unittest
from collections.abc import Callable, Sequence

from shader_text import (POSITION, READ_PLACE, bind, builtin, location, stage_input, stage_output,
                         stage_shader)
from support import drawing
from support.drawing import Combined, Format, Sampler, Scene, Texture, View, cover, llvm
from support.kernel_text import attempt

WIDTH = 8
SAMPLER, TEXEL, INTEGERS = 'target("spirv.Sampler")', "<4 x float>", "<4 x i32>"
BIAS, LOD, GRAD, CONST_OFFSET, OFFSET, CONST_OFFSETS, SAMPLE, MIN_LOD = (2**n for n in range(8))

# SPIR-V's Dim, and whether there are layers.
SHAPES = {View.LINE: (0, 0), View.LINES: (0, 1), View.PLANE: (1, 0), View.PLANES: (1, 1),
          View.VOLUME: (2, 0), View.CUBE: (3, 0), View.CUBES: (3, 1), View.BUFFER: (5, 0)}
IMAGE_FORMATS = {Format.RGBA_FLOAT: 1, Format.RGBA_SINT: 21, Format.RGBA_UINT: 30,
                 Format.R_UINT: 33}

Expected = Callable[..., Sequence[float] | None]  # at x and y


def place(x: int, y: int, z: int, level: int) -> tuple[int, ...]:
    return x, y, z, level


def image_type(texture: Texture, is_storage: bool = False, kind: str = "Image") -> str:
    dimensions, has_layers = SHAPES[texture.view]
    lane = "float" if texture.format in (Format.RGBA_FLOAT, Format.DEPTH) else "i32"
    if texture.format == Format.RGBA_SINT and kind == "Image":
        kind = "SignedImage"
    return (f'target("spirv.{kind}", {lane}, {dimensions}, 2, {has_layers}, '
            f"{int(texture.samples > 1)}, {1 + is_storage}, "
            f"{IMAGE_FORMATS[texture.format] if is_storage else 0})")


def type_of(value: str) -> str:
    """A value is its type and then its name, or its lanes."""
    return re.sub(r" (<[^<>]*>|\[.*\]|\S+)$", "", value)


class Probes:
    """A pixel shader that works out several results, and shows each in two rows of its own.

    An operand is a value with its type, a number, or a tuple of lanes. A lane is a number or the
    name of a value: %x and %y count a result's pixels, and %u and %v are their middles over 8.
    """

    def __init__(self) -> None:
        self.lines = [READ_PLACE.replace("%y =", "%row ="), "%y = and i32 %row, 1",
                      "%probe = lshr i32 %row, 1"]
        for name, whole in ("u", "x"), ("v", "y"):
            self.lines += [f"%f{whole} = uitofp i32 %{whole} to float",
                           f"%m{whole} = fadd float %f{whole}, 0.5",
                           f"%{name} = fmul float %m{whole}, 0.125"]
        self.declarations: dict[str, str] = {}
        self.resources: dict[int, drawing.Resource | list[drawing.Resource]] = {}
        self.expected: list[tuple[str, Expected]] = []
        self.shown = f"{TEXEL} zeroinitializer"

    def value(self, kind: str, instruction: str) -> str:
        self.lines.append(f"%t{len(self.lines)} = {instruction}")
        return f"{kind} %t{len(self.lines) - 1}"

    def operand(self, given) -> str:
        if isinstance(given, tuple):
            lanes = [*map(self.operand, given)]
            vector = f"<{len(lanes)} x {type_of(lanes[0])}> poison"
            for index, lane in enumerate(lanes):
                vector = self.value(type_of(vector), f"insertelement {vector}, {lane}, i32 {index}")
            return vector
        if not isinstance(given, str):
            return f"{'float' if isinstance(given, float) else 'i32'} {given}"
        return {"%x": "i32 %x", "%y": "i32 %y"}.get(given, given if " " in given
                                                    else f"float {given}")

    def call(self, result: str, operation: str, *operands) -> str:
        """The name's mangled part only tells the overloads apart."""
        given = [*map(self.operand, operands)]
        signature = f"{result} @_Z{len(operation) + 8}__spirv_{operation}#(" \
                    f"{', '.join(map(type_of, given))})"
        name = self.declarations.setdefault(signature, "i" * (len(self.declarations) + 1))
        call = f"call {signature.partition('#')[0]}{name}({', '.join(given)})"
        if result != "void":
            return self.value(result, call)
        self.lines.append(call)
        return ""

    def bind(self, kind: str, resource, index: str = "0") -> str:
        binding = len(self.resources)
        self.resources[binding] = resource
        count = len(resource) if isinstance(resource, list) else 1
        return self.value(kind, bind(kind, binding, count, index))

    def image(self, texture: Texture, is_storage: bool = False) -> str:
        return self.bind(image_type(texture, is_storage), texture)

    def pair(self, image: str, sampler: str) -> str:
        kind = re.sub(r"spirv\.\w+", "spirv.SampledImage", type_of(image))
        return self.call(kind, "SampledImage", image, sampler)

    def sampled(self, texture: Texture, sampler: Sampler = Sampler()) -> str:
        return self.pair(self.image(texture), self.bind(SAMPLER, sampler))

    def show(self, result: str, operation: str, *operands, expected: Expected) -> None:
        self.show_value(self.call(result, operation, *operands), operation, expected)

    def show_value(self, value: str, title: str, expected: Expected) -> None:
        kind = type_of(value)
        if not re.search("float", kind):
            floats = re.sub(r"i\d+|half", "float", kind)
            value = self.value(floats, f"{'fpext' if 'half' in kind else 'sitofp'} {value} "
                                       f"to {floats}")
        if not kind.startswith("<"):
            value = self.operand((value, value))
        last = int(type_of(value)[1]) - 1
        lanes = ", ".join(f"i32 {min(lane, last)}" for lane in range(4))
        value = self.value(TEXEL, f"shufflevector {value}, {value}, {INTEGERS} <{lanes}>")
        is_shown = self.value("i1", f"icmp eq i32 %probe, {len(self.expected)}")
        self.shown = self.value(TEXEL, f"select {is_shown}, {value}, {self.shown}")
        self.expected.append((title, expected))

    def source(self, stage: str = "pixel") -> str:
        declarations = "".join(f"declare {signature.replace('#', name)} convergent\n"
                               for signature, name in self.declarations.items())
        return stage_shader(
            stage, "\n".join([*self.lines, f"store {self.shown}, ptr addrspace(8) @color"]),
            declarations + POSITION + stage_output("color", TEXEL, location(0)))


def wave(x: int, y: int) -> float:
    """What the depth texture holds."""
    return (x + y * 3) % 8 / 8


PLANE = Texture((8, 8, 1), texel=place, levels=4)
DEPTHS = Texture((8, 8, 1), format=Format.DEPTH, texel=lambda x, y, z, level: (wave(x, y),),
                 levels=2)
UV, XY = ("%u", "%v"), ("%x", "%y")


def gathered(x: int, y: int) -> list[tuple[int, int]]:
    """Around the corner that is right of and below that texel, in Vulkan's order."""
    return [(min(x + right, 7), y + down) for right, down in ((0, 1), (1, 1), (1, 0), (0, 0))]


class Drawn(unittest.TestCase):
    maxDiff = None

    def check(self, probes: Probes, tolerance: float = 0, before=lambda scene: None,
              after=lambda scene: None) -> None:
        for passes in "", "default<O3>":
            scene = Scene(probes.resources)
            before(scene)
            pixels = scene.draw(cover(), llvm(probes.source(), passes=passes),
                                (WIDTH, 2 * len(probes.expected)))[0]
            for number, (title, expected) in enumerate(probes.expected):
                with self.subTest(title, number=number, passes=passes):
                    rows = {(x, y): pixels[x, 2 * number + y] for x in range(WIDTH) for y in (0, 1)}
                    self.assertEqual(drawing.differences(rows, expected, tolerance), [])
            after(scene)

    def test_levels_and_offsets(self):
        probes = Probes()
        pair = probes.sampled(PLANE)
        twice = probes.value("<2 x float>",
                             f"fmul {probes.operand(UV)}, <float 2.0, float 2.0>")

        def at(level, right=0, down=0):
            return lambda x, y: (max(min((x >> level) + right, 7 >> level), 0), (y >> level) + down,
                                 0, level)
        offset = "<2 x i32> <i32 -1, i32 2>"
        for operation, operands, expected in (
                ("ImplicitLod", [UV], at(0)),
                ("ImplicitLod", [twice], lambda x, y: (min(x, 3), y, 0, 1)),
                ("ImplicitLod", [UV, BIAS, 2.0], at(2)),
                ("ImplicitLod", [UV, BIAS | CONST_OFFSET, 1.0, offset], at(1, -1, 2)),
                ("ImplicitLod", [UV, OFFSET, offset], at(0, -1, 2)),
                ("ImplicitLod", [UV, MIN_LOD, 2.0], at(2)),
                ("ExplicitLod", [UV, GRAD | MIN_LOD, (0.125, 0.0), (0.0, 0.125), 1.0], at(1)),
                ("ExplicitLod", [UV, LOD, 3.0], at(3)),
                ("ExplicitLod", [UV, LOD, "%fy"], lambda x, y: at(y)(x, y)),
                ("ExplicitLod", [UV, LOD | CONST_OFFSET, "half 1.0", offset], at(1, -1, 2)),
                ("ExplicitLod", [UV, GRAD, (0.5, 0.0), (0.0, 0.125)], at(2)),
                ("ExplicitLod", [UV, GRAD | CONST_OFFSET, (0.125, 0.0), (0.0, 0.25), offset],
                 at(1, -1, 2)),
                ("ProjImplicitLod", [(*UV, 0.5)], lambda x, y: (min(x, 3), y, 0, 1)),
                ("ProjExplicitLod", [(*UV, 2.0), LOD, 0.0], lambda x, y: (x // 2, 0, 0, 0))):
            probes.show(TEXEL, f"ImageSample{operation}", pair, *operands, expected=expected)
        probes.show("<2 x half>", "ImageSampleImplicitLod", pair, UV, expected=lambda x, y: (x, y))
        probes.show("<2 x float>", "ImageQueryLod", pair, twice, expected=lambda x, y: (1, 1))
        self.check(probes, 0.01)

    def test_every_dimension(self):
        probes = Probes()
        for view, size, coordinate, whole, expected in (
                (View.LINE, (8, 1, 1), "%u", "%x", lambda x, y: (x, 0, 0)),
                (View.LINES, (8, 1, 3), ("%u", "%fy"), XY, lambda x, y: (x, 0, y)),
                (View.PLANE, (8, 8, 1), UV, XY, lambda x, y: (x, y, 0)),
                (View.PLANES, (8, 8, 3), (*UV, 2.0), (*XY, 2), lambda x, y: (x, y, 2)),
                (View.VOLUME, (4, 8, 8), (0.875, "%v", "%u"), (3, "%y", "%x"),
                 lambda x, y: (3, y, x))):
            texture = Texture(size, view, texel=place, levels=3)
            image = probes.image(texture)
            lanes = len(whole) if isinstance(whole, tuple) else 1
            sides = [(side[0], side[2]) if view == View.LINES else side[:lanes]
                     for side in map(texture.size_at, (0, 1))]
            probes.show(TEXEL, "ImageSampleImplicitLod",
                        probes.pair(image, probes.bind(SAMPLER, Sampler())), coordinate,
                        expected=expected)
            probes.show(TEXEL, "ImageFetch", image, whole, expected=expected)
            probes.show(f"<{lanes} x i32>" if lanes > 1 else "i32", "ImageQuerySizeLod", image,
                        "%y", expected=lambda x, y, sides=sides: sides[y])
            probes.show("i32", "ImageQueryLevels", image, expected=lambda x, y: [3])
        self.check(probes)

    def test_cubes(self):
        """Each face's texel for a direction is in Vulkan's "Cube Map Face Selection"."""
        probes = Probes()
        cube = probes.image(Texture((4, 4, 6), View.CUBE, texel=place))
        cubes = probes.image(Texture((4, 4, 12), View.CUBES, texel=place))
        sampler = probes.bind(SAMPLER, Sampler())
        for direction, texel in (((1.0, 0.75, 0.25), (1, 0, 0)), ((0.25, -1.0, 0.75), (2, 0, 3)),
                                 ((0.75, -0.25, -1.0), (0, 2, 5))):
            probes.show(TEXEL, "ImageSampleImplicitLod", probes.pair(cube, sampler), direction,
                        expected=lambda x, y, texel=texel: texel)
            probes.show(TEXEL, "ImageSampleExplicitLod", probes.pair(cubes, sampler),
                        (*direction, "%fy"), LOD, 0.0,
                        expected=lambda x, y, texel=texel: (*texel[:2], texel[2] + 6 * y))
        probes.show("<2 x i32>", "ImageQuerySizeLod", cube, 0, expected=lambda x, y: (4, 4))
        probes.show("<3 x i32>", "ImageQuerySizeLod", cubes, 0, expected=lambda x, y: (4, 4, 2))
        self.check(probes)

    def test_fetches_and_integers(self):
        probes = Probes()
        image = probes.image(PLANE)
        half = probes.value("i32", "lshr i32 %x, 1")
        probes.show(TEXEL, "ImageFetch", image, (half, "%y"), LOD, 1,
                    expected=lambda x, y: (x // 2, y, 0, 1))
        probes.show(TEXEL, "ImageFetch", image, XY, CONST_OFFSET, "<2 x i32> <i32 0, i32 3>",
                    expected=lambda x, y: (x, y + 3, 0, 0))
        probes.show("float", "ImageRead", image, "<2 x i64> <i64 5, i64 1>",
                    expected=lambda x, y: [5])
        signed = probes.image(Texture((8, 8, 1), format=Format.RGBA_SINT,
                                      texel=lambda x, y, z, level: (-x, y, -70000, 1)))
        for kind in INTEGERS, "<4 x i64>":
            probes.show(kind, "ImageFetch", signed, XY, expected=lambda x, y: (-x, y, -70000, 1))
        probes.show("<2 x i16>", "ImageSampleImplicitLod",
                    probes.pair(signed, probes.bind(SAMPLER, Sampler())), UV,
                    expected=lambda x, y: (-x, y))
        unsigned = probes.image(Texture((8, 1, 1), View.BUFFER, Format.RGBA_UINT,
                                        lambda x, y, z, level: (x, 2**31, 0, 0)))
        probes.show("<2 x i64>", "ImageFetch", unsigned, "%x", expected=lambda x, y: (x, 2**31))
        probes.show("i32", "ImageQuerySize", unsigned, expected=lambda x, y: [8])
        self.check(probes)

    def test_gathers_and_comparisons(self):
        probes = Probes()
        pair, depths = probes.sampled(PLANE), probes.sampled(DEPTHS, Sampler(compares=True))
        corner = probes.value("<2 x float>",
                              f"fadd {probes.operand(UV)}, <float 0.0625, float 0.0625>")
        for lane in 0, 1:
            probes.show(TEXEL, "ImageGather", pair, corner, lane,
                        expected=lambda x, y, lane=lane: [each[lane] for each in gathered(x, y)])
        probes.show(TEXEL, "ImageGather", pair, corner, 1, OFFSET, (0, "%y"),
                    expected=lambda x, y: [each[1] for each in gathered(x, 2 * y)])
        offsets = ", ".join(f"<2 x i32> <i32 0, i32 {down}>" for down in (4, 1, 0, 3))
        probes.show(TEXEL, "ImageGather", pair, corner, 1, CONST_OFFSETS,
                    f"[4 x <2 x i32>] [{offsets}]", expected=lambda x, y: (y + 4, y + 1, y, y + 3))
        reference = 0.4375
        probes.show(TEXEL, "ImageDrefGather", depths, corner, reference,
                    expected=lambda x, y: [reference < wave(*each) for each in gathered(x, y)])
        for operation, operands, expected in (
                ("DrefImplicitLod", [UV, reference], wave),
                ("DrefExplicitLod", [UV, reference, LOD, 1.0], lambda x, y: wave(x // 2, 0)),
                ("ProjDrefImplicitLod", [(*UV, 2.0), 2 * reference], lambda x, y: wave(x // 2, 0)),
                ("ProjDrefExplicitLod", [(*UV, 1.0), reference, LOD, 0.0], wave)):
            probes.show("float", f"ImageSample{operation}", depths, *operands,
                        expected=lambda x, y, expected=expected: [reference < expected(x, y)])
        self.check(probes)

    def test_handles_that_are_chosen(self):
        probes = Probes()
        first, second = (Texture((8, 8, 1), texel=lambda x, y, z, level, tag=tag: (x, y, tag, 0))
                         for tag in (10, 20))
        clamps, repeats = Sampler(), Sampler(repeats=True)
        in_row = probes.value("i1", "icmp eq i32 %y, 1")
        in_column = probes.value("i1", "trunc i32 %x to i1")

        def choose(condition, one, other):
            """Through memory, as unoptimized code does."""
            slots = [probes.value("ptr", f"alloca {type_of(one)}") for _ in range(2)]
            probes.lines[:0] = [probes.lines.pop(), probes.lines.pop()]
            probes.lines += [f"store {one}, {slots[0]}", f"store {other}, {slots[1]}"]
            slot = probes.value("ptr", f"select {condition}, {slots[0]}, {slots[1]}")
            return probes.value(type_of(one), f"load {type_of(one)}, {slot}")
        image = choose(in_row, probes.image(second), probes.image(first))
        sampler = choose(in_column, probes.bind(SAMPLER, repeats), probes.bind(SAMPLER, clamps))
        beyond = (probes.value("float", "fadd float %u, 1.0"), "%v")

        def chosen(x, y):
            return x if x % 2 else 7, y, 10 + 10 * y
        probes.show(TEXEL, "ImageSampleExplicitLod", probes.pair(image, sampler), beyond, LOD, 0.0,
                    expected=chosen)
        self.check(probes)

        probes = Probes()
        beyond = (probes.value("float", "fadd float %u, 1.0"), "%v")
        odd = probes.value("i32", "and i32 %x, 1").split()[1]
        indexed = probes.pair(probes.bind(image_type(first), [first, second], "%y"),
                              probes.bind(SAMPLER, [clamps, repeats], odd))
        probes.show(TEXEL, "ImageSampleExplicitLod", indexed, beyond, LOD, 0.0, expected=chosen)
        self.check(probes)

        probes = Probes()  # lavapipe crashes on both kinds of array in one shader
        combined = probes.bind(image_type(first, kind="SampledImage"),
                               [Combined(first, Sampler(is_linear=True)), Combined(second, clamps)],
                               "%y")
        probes.show(TEXEL, "ImageSampleExplicitLod", combined,
                    (probes.value("float", "fadd float %u, 0.03125"), "%v"), LOD, 0.0,
                    expected=lambda x, y: (x + 0.25 * (x < 7 and not y), y, 10 + 10 * y))
        probes.show(TEXEL, "ImageFetch", probes.call(image_type(first), "Image", combined), XY,
                    expected=lambda x, y: (x, y, 10 + 10 * y))
        self.check(probes, 0.01)

    def test_a_level_for_an_image_that_is_chosen(self):
        """The choice differs within a quad, and the level still comes from all four pixels."""
        probes = Probes()
        other = Texture((8, 8, 1), texel=lambda x, y, z, level: (x, y, 9, level), levels=4)
        is_odd = probes.value("i1", "trunc i32 %x to i1")
        image = probes.value(image_type(PLANE),
                             f"select {is_odd}, {probes.image(other)}, {probes.image(PLANE)}")
        twice = probes.value("<2 x float>", f"fmul {probes.operand(UV)}, <float 2.0, float 2.0>")
        probes.show(TEXEL, "ImageSampleImplicitLod",
                    probes.pair(image, probes.bind(SAMPLER, Sampler())), twice,
                    expected=lambda x, y: (min(x, 3), y, x % 2 * 9, 1))
        self.check(probes)

    def test_storage_images(self):
        probes, written = Probes(), []
        row = "i32 %row"
        for view, size, coordinate, lanes in (
                (View.LINES, (8, 1, 32), ("%x", row), (8, 32)),
                (View.PLANE, (8, 32, 1), ("%x", row), (8, 32)),
                (View.PLANES, (8, 32, 2), ("%x", row, 1), (8, 32, 2)),
                (View.VOLUME, (8, 2, 32), ("%x", 1, row), (8, 2, 32)),
                (View.CUBES, (32, 32, 12), ("%x", row, 7), (32, 32, 2))):
            source, target = Texture(size, view, texel=place), Texture(size, view, Format.RGBA_SINT)
            image = probes.image(source, True)
            texel = probes.call(TEXEL, "ImageRead", image, coordinate)
            negated = probes.value(TEXEL, f"fneg {texel}")
            probes.call("void", "ImageWrite", probes.image(target, True), coordinate,
                        probes.value("<4 x i16>", f"fptosi {negated} to <4 x i16>"))
            probes.show(f"<{len(lanes)} x i32>", "ImageQuerySize", image,
                        expected=lambda x, y, lanes=lanes: lanes)
            written.append(target)
        counts = Texture((8, 1, 1), View.LINE, Format.R_UINT, lambda x, y, z, level: (100 * x,))
        pointer = probes.call("ptr addrspace(11)", "ImageTexelPointer", probes.image(counts, True),
                              "%x", 0)
        probes.lines.append(f"atomicrmw add {pointer}, i32 %row monotonic")

        def after(scene):
            for target in written:
                texels = {at: texel for at, texel in scene.texels(target).items() if texel}
                self.assertEqual(len(texels), WIDTH * 2 * len(written))
                self.assertEqual(texels, {at: tuple(-lane for lane in at) for at in texels})
            self.assertEqual([*scene.texels(counts).values()], [(100 * x + 45,) for x in range(8)])
        self.check(probes, after=after)

    def test_samples(self):
        """A first draw writes each sample's number and position."""
        texture = Texture((8, 2, 1), samples=4)
        first = llvm(stage_shader(
            "pixel", """
            %id = load i32, ptr addrspace(7) @id
            %number = uitofp i32 %id to float
            %position = load <4 x float>, ptr addrspace(7) @position
            %whole = call <4 x float> @llvm.floor.v4f32(<4 x float> %position)
            %color = insertelement <4 x float> %whole, float %number, i32 2
            store <4 x float> %color, ptr addrspace(8) @color""",
            POSITION + stage_input("id", "i32", builtin(18))
            + stage_output("color", TEXEL, location(0))))
        probes = Probes()
        for is_storage, operation in (False, "ImageFetch"), (True, "ImageRead"):
            image = probes.image(texture, is_storage)
            probes.show(TEXEL, operation, image, XY, SAMPLE, probes.value("i32", "and i32 %x, 3"),
                        expected=lambda x, y: (x, y, x % 4))
            probes.show("i32", "ImageQuerySamples", image, expected=lambda x, y: [4])
            probes.show("<2 x i32>", "ImageQuerySize", image, expected=lambda x, y: (8, 2))
        self.check(probes, before=lambda scene: scene.draw(cover(), first, (8, 2),
                                                           targets={0: texture}))

    def test_a_level_after_a_discard(self):
        probes = Probes()
        twice = probes.value("<2 x float>", f"fmul {probes.operand(UV)}, <float 2.0, float 2.0>")
        probes.lines += ["%sum = or i32 %x, %y", "%drops = trunc i32 %sum to i1",
                         "br i1 %drops, label %drop, label %on", "drop:",
                         "call void @llvm.spv.discard()", "br label %on", "on:"]
        probes.show(TEXEL, "ImageSampleImplicitLod", probes.sampled(PLANE), twice,
                    expected=lambda x, y: None if x % 2 or y else (min(x, 3), 0, 0, 1))
        self.check(probes)

    def test_in_vertex_and_compute_shaders(self):
        image, pair = image_type(PLANE), image_type(PLANE, kind="SampledImage")
        declarations = f"""declare {pair} @__spirv_SampledImage({image}, {SAMPLER})
            declare {TEXEL} @__spirv_ImageSampleExplicitLod({pair}, <2 x float>, i32, float)
            declare {TEXEL} @__spirv_ImageSampleImplicitLod({pair}, <2 x float>)
            """
        start = f"""%image = {bind(image, 0)}
            %sampler = {bind(SAMPLER, 1)}
            %pair = call {pair} @__spirv_SampledImage({image} %image, {SAMPLER} %sampler)
            """
        vertex = llvm(stage_shader(
            "vertex", start + f"""
            %uv = load <2 x float>, ptr addrspace(7) @uv
            %texel = call {TEXEL} @__spirv_ImageSampleExplicitLod({pair} %pair, <2 x float> %uv,
                                                                  i32 2, float 0.0)
            %corner = fadd {TEXEL} %texel, <float -1.0, float -1.0, float 0.0, float 1.0>
            store {TEXEL} %corner, ptr addrspace(8) @position""",
            declarations + stage_input("uv", "<2 x float>", location(0))
            + stage_output("position", TEXEL, builtin(0))))
        scene = Scene({0: PLANE, 1: Sampler(), 2: bytes(128)})
        pixel = drawing.hlsl("float4 main() : SV_Target { return 1; }", "ps")
        picture = scene.draw(vertex, pixel, (8, 2),
                             {"uv": [(0.01, 0.01), (0.13, 0.01), (0.01, 0.3)]})
        self.assertEqual(drawing.differences(
            picture[0], lambda x, y: [1] if x < 7 - 2 * y else None), [])

        buffer = f'target("spirv.VulkanBuffer", [0 x {TEXEL}], 12, 1)'
        scene.dispatch(llvm(stage_shader("compute", start + f"""
            %x = call i32 @llvm.spv.thread.id.in.group.i32(i32 0)
            %lane = call i32 @llvm.spv.flattened.thread.id.in.group()
            %whole = uitofp i32 %x to float
            %u = call float @llvm.fmuladd.f32(float %whole, float 0.25, float 0.125)
            %uv = insertelement <2 x float> zeroinitializer, float %u, i32 0
            %texel = call {TEXEL} @__spirv_ImageSampleImplicitLod({pair} %pair, <2 x float> %uv)
            %buffer = {bind(buffer, 2)}
            %at = call ptr addrspace(11) @llvm.spv.resource.getpointer({buffer} %buffer, i32 %lane)
            store {TEXEL} %texel, ptr addrspace(11) %at""", declarations)))
        self.assertEqual([*struct.iter_unpack("4f", scene.read(2))],
                         [(x, 0, 0, 1) for x in range(4)] * 2)


class Errors(unittest.TestCase):
    def refused(self, probes: Probes, message: str) -> None:
        status, printed = attempt(probes.source())
        self.assertEqual(status, 1)
        self.assertRegex(printed, f"error: .*in function 'main': .*{message}.*, at '")

    def test_operands(self):
        for result, operation, operands, message in (
                (TEXEL, "ImageSampleImplicitLod", ["%u"], "a float for each coordinate"),
                (TEXEL, "ImageSampleImplicitLod", [UV, OFFSET, XY], "a constant offset"),
                (TEXEL, "ImageSampleImplicitLod", [UV, LOD, 1.0], "other image operands"),
                (TEXEL, "ImageSampleExplicitLod", [UV], "other image operands"),
                (INTEGERS, "ImageSampleImplicitLod", [UV], "the image's kind of number"),
                (TEXEL, "ImageGather", [UV, "%x"], "a constant component"),
                (TEXEL, "ImageFetch", [XY], "needs an image")):
            with self.subTest(message):
                probes = Probes()
                probes.show(result, operation, probes.sampled(PLANE), *operands, expected=place)
                self.refused(probes, message)

    def test_a_pair_that_is_chosen(self):
        probes = Probes()
        pairs = probes.sampled(PLANE), probes.sampled(PLANE)
        pair = probes.value(type_of(pairs[0]), "select {}, {}, {}".format(
            probes.value("i1", "trunc i32 %x to i1"), *pairs))
        probes.show(TEXEL, "ImageSampleImplicitLod", pair, UV, expected=place)
        self.refused(probes, "a sampled image can't be selected")


if __name__ == "__main__":
    unittest.main()
