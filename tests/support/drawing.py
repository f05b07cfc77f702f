"""Drawing with shaders on Vulkan, by their reflection alone.

    picture = Scene({"Colors": data}).draw(hlsl(text, "vs"), hlsl(other_text, "ps"), (8, 4))
    red, green, blue, alpha = picture[0][x, y]

If FERRY_MODULES names a folder, each module is kept there, and taken from there if it is present.
After one run has filled it, tests that only draw need just Python, tests/ and run_vulkan.
"""

import functools
import hashlib
import json
import os
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

from . import driver, harness, vulkan
from .vulkan import STRAY, Json

LEVELS = ("-O0", "-O3")
VERTEX, PIXEL, COMPUTE = 0x1, 0x10, 0x20
DEPTH = -1  # among a picture's locations
FRAG_DEPTH = 22

# Debian's clang has no hlsl.h.
PRELUDE = "typedef unsigned int uint;\n" + "".join(
    f"typedef vector<{lane}, {count}> {lane}{count};\n"
    for lane in ("float", "half", "double", "int", "uint", "bool") for count in (2, 3, 4)) + """
    #define clip __builtin_hlsl_elementwise_clip
    #define ddx __builtin_spirv_ddx
    #define ddy __builtin_spirv_ddy
    #define BUILTIN(number) [[vk::ext_builtin_input(number)]] static const
    """

# The target reaches from -1 to 0 both ways, so this triangle covers it.
COVER = """BUILTIN(42) uint vertex;
    float4 main() : SV_Position {
      return float4(float2(vertex == 1, vertex == 2) * 2 - 1, 0.5, 1);
    }"""


# ---- Compiling -----------------------------------------------------------------------------------

@dataclass(frozen=True, eq=False)
class Module:
    path: Path

    @functools.cached_property
    def entry_points(self) -> list[Json]:
        return list(vulkan.reflection(self.path)["entry_points"])

    def entry_point(self, stage: int) -> Json:
        [entry] = [each for each in self.entry_points if each["stage"] == stage]
        return entry


def _module(key: object, source: Callable[[], Path], flags: Sequence[str]) -> Module:
    folder = os.environ.get("FERRY_MODULES")
    name = f"{hashlib.sha1(json.dumps([key, flags]).encode()).hexdigest()[:16]}.spv"
    path = Path(folder, name) if folder else harness.scratch_path(name)
    if not path.exists():
        made = vulkan.translate(source(), *flags)
        path.with_suffix(".json").write_bytes(made.with_suffix(".json").read_bytes())
        path.write_bytes(made.read_bytes())
    return Module(path)


@functools.cache
def compile_hlsl(text: str, profile: str, level: str = "-O3", version: str = "1.3") -> Path:
    ir = harness.scratch_path("shader.ll")
    harness.run(harness.CLANG, "--driver-mode=dxc", "-spirv", "-T", f"{profile}_6_5", level,
                f"-fspv-target-env=vulkan{version}", "-hlsl-no-stdinc", "-enable-16bit-types",
                "-Xclang", "-emit-llvm", "-Fo", ir,
                harness.scratch_file("shader.hlsl", PRELUDE + text))
    return ir


@functools.cache
def hlsl(text: str, profile: str, level: str = "-O3", *flags: str, version: str = "1.3") -> Module:
    return _module([PRELUDE, text, profile, level],
                   lambda: compile_hlsl(text, profile, level, version),
                   [f"--target-env=vulkan{version}", *flags])


def llvm(text: str, *flags: str, passes: str = "") -> Module:
    def source() -> Path:
        path = harness.scratch_file("shader.ll", text)
        if passes:
            harness.run(harness.LLVM_TOOLS / "opt", "-S", f"-passes={passes}", path, "-o", path)
        return path
    return _module([text, passes], source, flags)


def cover() -> Module:
    return hlsl(COVER, "vs")


# ---- Resources -----------------------------------------------------------------------------------

class Format(IntEnum):
    """VkFormat."""

    R_UINT = 98
    RGBA_UINT = 107
    RGBA_SINT = 108
    RGBA_FLOAT = 109
    DEPTH = 126


CODES = {Format.R_UINT: "I", Format.RGBA_UINT: "4I", Format.RGBA_SINT: "4i",
         Format.RGBA_FLOAT: "4f", Format.DEPTH: "f"}


class View(IntEnum):
    """VkImageViewType, and a buffer of texels."""

    LINE = 0
    PLANE = 1
    VOLUME = 2
    CUBE = 3
    LINES = 4
    PLANES = 5
    CUBES = 6
    BUFFER = 100


IMAGE_TYPES = {View.LINE: 0, View.LINES: 0, View.VOLUME: 2}

Texel = tuple[float, ...]
Pixels = dict[tuple[int, int], Texel | None]  # None where nothing was drawn


@dataclass(frozen=True, eq=False)
class Texture:
    size: tuple[int, int, int]  # the last counts the layers, unless it is a volume
    view: View = View.PLANE
    format: Format = Format.RGBA_FLOAT
    texel: Callable[[int, int, int, int], Texel] | None = None  # at x, y, z and a level
    levels: int = 1
    samples: int = 1

    def size_at(self, level: int) -> tuple[int, int, int]:
        width, height, depth = (max(side >> level, 1) for side in self.size)
        return width, height, depth if self.view == View.VOLUME else self.size[2]

    def places(self) -> list[tuple[int, int, int, int]]:
        return [(x, y, z, level) for level in range(self.levels)
                for width, height, depth in [self.size_at(level)]
                for z in range(depth) for y in range(height) for x in range(width)]

    def data(self) -> bytes:
        layout = struct.Struct(CODES[self.format])
        return b"".join(layout.pack(*self.texel(*place)) if self.texel else STRAY * layout.size
                        for place in self.places())


@dataclass(frozen=True, eq=False)
class Sampler:
    is_linear: bool = False
    repeats: bool = False  # or else it clamps to the edge
    compares: bool = False  # 1 if the reference is less than the texel


@dataclass(frozen=True, eq=False)
class Combined:
    texture: Texture
    sampler: Sampler


Resource = bytes | Texture | Sampler | Combined


def _descriptor_types(resource: Resource) -> tuple[int, ...]:
    if isinstance(resource, Texture):
        return (4, 5) if resource.view == View.BUFFER else (2, 3)
    return {Sampler: (0,), Combined: (1,), bytes: (6, 7)}[type(resource)]


# ---- Drawing -------------------------------------------------------------------------------------

@dataclass
class Scene:
    """A device's objects, which last until the next scene is made. A resource's key is its name or
    else its binding, and a constant's is its id.
    """

    resources: Mapping[Any, Resource | list[Resource]] = field(default_factory=dict)
    pushed: bytes = b""
    constants: Mapping[int, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.device = driver.cleared()
        self.objects: dict[object, driver.Object] = {}

    def _create(self, resource: Resource) -> driver.Object:
        match resource:
            case Sampler():
                return self.device.create("sampler", resource.is_linear, 2 * (not resource.repeats),
                                          False, resource.compares)
            case Texture(view=View.BUFFER):
                return self.device.create("buffer", resource.format, data=resource.data())
            case Texture(size=(width, height, depth), view=view):
                depth, layers = (depth, 1) if view == View.VOLUME else (1, depth)
                return self.device.create("image", resource.format, IMAGE_TYPES.get(view, 1), view,
                                          width, height, depth, layers, resource.levels,
                                          resource.samples, data=resource.data())
        assert isinstance(resource, bytes)
        return self.device.create("buffer", data=resource)

    def _number(self, resource: Resource, place: object = None) -> int:
        """Equal bytes are different buffers in different places."""
        key = place if isinstance(resource, bytes) else resource
        if key not in self.objects:
            self.objects[key] = self._create(resource)
        return self.objects[key].number

    def _bind(self, slot: Json) -> None:
        key = slot["name"] if slot["name"] in self.resources else slot["binding"]
        given = self.resources[key]
        elements = given if isinstance(given, list) else [given]
        for index, each in enumerate(elements):
            if slot["count"] not in (0, len(elements)) or \
                    slot["descriptor_type"] not in _descriptor_types(each):
                raise harness.Failure(f"{len(elements)} of {type(each).__name__} don't fit {slot}")
            parts: list[Resource] = ([each.texture, each.sampler] if isinstance(each, Combined)
                                     else [each])
            self.device.ask("bind", slot["set"], slot["binding"], slot["descriptor_type"],
                            *(self._number(part, (key, index)) for part in parts))

    def _fill_slots(self, *entries: Json) -> None:
        slots = [slot for entry in entries for slot in entry["slots"]]
        for slot in {(each["set"], each["binding"]): each for each in slots
                     if each["content"] == "resource"}.values():
            self._bind(slot)
        for number, size in {(each["spec_id"], each["size"]) for each in slots
                             if each["content"] == "specialization"}:
            if number in self.constants:
                self.device.ask("specialize", number, data=self.constants[number][:size])
        self.device.ask("push", data=self.pushed[:max(each["push_constant_size"]
                                                      for each in entries)])

    def _add_attribute(self, variable: Json, vertices: Sequence[Sequence[float]]) -> None:
        """Each vertex has all the variable's numbers in a row."""
        code, lanes = "f" if variable["is_float"] else "I", variable["lanes"]
        count = lanes * variable["location_count"]
        data = b"".join(struct.pack(f"{count}{code}", *vertex) for vertex in vertices)
        buffer = self.device.create("buffer", data=data).number
        for index in range(variable["location_count"]):
            self.device.ask("attribute", variable["location"] + index,
                            Format.R_UINT + 3 * (lanes - 1) + 2 * variable["is_float"], buffer,
                            4 * lanes * index, 4 * count)

    def draw(self, vertex: Module, pixel: Module, size: tuple[int, int],
             attributes: Mapping[str, Sequence[Sequence[float]]] | None = None, vertices: int = 3,
             instances: int = 1, targets: Mapping[int, Texture] | None = None) -> dict[int, Pixels]:
        """Each of the pixel shader's outputs has a new target, unless `targets` gives one."""
        entries = vertex.entry_point(VERTEX), pixel.entry_point(PIXEL)
        self._fill_slots(*entries)
        for module, entry in zip((vertex, pixel), entries):
            self.device.ask("module", data=module.path.read_bytes())
            self.device.ask("stage", entry["stage"], data=entry["name"].encode())
        for variable in entries[0]["variables"]:
            if not variable["is_output"] and "location" in variable:
                self._add_attribute(variable, (attributes or {})[variable["name"]])
        targets = {**{location: Texture((*size, 1), format=format)
                      for location, format in _outputs(entries[1]).items()}, **(targets or {})}
        for location, target in targets.items():
            self.device.ask("target", self._number(target), max(location, 0))
        self.device.ask("draw", *size, vertices, instances)
        return {location: {place[:2]: texel for place, texel in self.texels(target).items()}
                for location, target in targets.items() if target.samples == 1}

    def dispatch(self, module: Module) -> None:
        entry = module.entry_point(COMPUTE)
        self._fill_slots(entry)
        self.device.ask("module", data=module.path.read_bytes())
        self.device.ask("dispatch", 1, 1, 1, data=entry["name"].encode())

    def read(self, key: str | int) -> bytes:
        """What a buffer holds now."""
        given = self.resources[key]
        assert isinstance(given, bytes)
        return self.device.read(self.objects[key, 0]) if (key, 0) in self.objects else given

    def texels(self, texture: Texture) -> dict[tuple[int, int, int, int], Texel | None]:
        layout, data = struct.Struct(CODES[texture.format]), self.device.read(self.objects[texture])
        blank = layout.unpack(STRAY * layout.size)
        return {place: None if texel == blank else texel
                for place, texel in zip(texture.places(), layout.iter_unpack(data), strict=True)}


def _outputs(entry: Json) -> dict[int, Format]:
    formats = {}
    for variable in (each for each in entry["variables"] if each["is_output"]):
        if variable.get("builtin") == FRAG_DEPTH:
            formats[DEPTH] = Format.DEPTH
        for index in range(variable.get("location_count", 0)):
            formats[variable["location"] + index] = (Format.RGBA_FLOAT if variable["is_float"]
                                                     else Format.RGBA_UINT)
    return formats


def differences(pixels: Pixels, expected: Callable[[int, int], Sequence[float] | None],
                tolerance: float = 0) -> list[str]:
    """The first few. Only as many lanes count as are expected."""
    def agree(got: Texel | None, wanted: Sequence[float] | None) -> bool:
        if got is None or wanted is None:
            return got is None and wanted is None
        return all(abs(one - other) <= tolerance for one, other in zip(got, wanted))
    return [f"{place} is {got}, not {expected(*place)}" for place, got in pixels.items()
            if not agree(got, expected(*place))][:4]
