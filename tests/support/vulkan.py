"""Launching kernels on Vulkan, by their reflection alone.

    module = vulkan.translate(bitcode, "--buffers=addresses", "--device=-int64")
    [result, _] = vulkan.launch(module, "scale", [Buffer(data), struct.pack("f", 2)], [64]).outputs

Only `translate` needs more than Python and run_vulkan. If FERRY_RECORD names a folder, each launch
is saved there for tests/vulkan/replay.py.
"""

import hashlib
import itertools
import json
import os
import pickle
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import driver, harness, printing
from .arguments import Argument, Buffer, Channel, Image, Local, Order, Sampler

Json = dict[str, Any]

MOST_GROUPS = 65535  # in a dispatch, each way, on any device
STRAY = b"\xA5"  # fills what no slot describes, so that a kernel can't rely on it

# A VkFormat is the first for its channels' width and order, plus a step for their kind.
FIRST_FORMATS = {8: {Order.R: 9, Order.RG: 16, Order.RGBA: 37, Order.BGRA: 44},
                 16: {Order.R: 70, Order.RG: 77, Order.RGBA: 91},
                 32: {Order.R: 98, Order.RG: 101, Order.RGBA: 107}}
CHANNELS = {Channel.UNORM_INT8: (8, 0), Channel.SNORM_INT8: (8, 1), Channel.UNSIGNED_INT8: (8, 4),
            Channel.SIGNED_INT8: (8, 5), Channel.UNORM_INT16: (16, 0), Channel.SNORM_INT16: (16, 1),
            Channel.UNSIGNED_INT16: (16, 4), Channel.SIGNED_INT16: (16, 5),
            Channel.HALF_FLOAT: (16, 6), Channel.UNSIGNED_INT32: (32, 0),
            Channel.SIGNED_INT32: (32, 1), Channel.FLOAT: (32, 2)}
# How many dimensions, and the VkImageViewType.
SHAPES = {"image1d": (1, 0), "image2d": (2, 1), "image3d": (3, 2), "image1d_array": (1, 4),
          "image2d_array": (2, 5)}
ADDRESS_MODES = {0: 2, Sampler.CLAMP_TO_EDGE: 2, Sampler.CLAMP: 3, Sampler.REPEAT: 0,
                 Sampler.MIRRORED_REPEAT: 1}


@dataclass(frozen=True)
class Launch:
    name: str
    arguments: Sequence[Argument] = ()
    size: Sequence[int] = (1,)
    group: Sequence[int] = ()  # by default what the kernel requires, or else one work-item
    offset: Sequence[int] = ()


@dataclass(frozen=True)
class Outcome:
    outputs: list[bytes]  # what each buffer and image holds; empty for the other arguments
    printed: str


def translate(source: Path, *flags: str) -> Path:
    """Kernels to SPIR-V that spirv-val accepts for Vulkan, with the reflection beside it."""
    flags = ("--target-env=vulkan1.3", *flags)
    *_, version = (flag for flag in flags if flag.startswith("--target-env="))
    module = harness.scratch_path(f"{source.stem}.spv")
    harness.run(harness.FERRY, *flags, f"--reflection={module.with_suffix('.json')}", source,
                "-o", module)
    harness.run(harness.SPIRV_VAL, *version.split("="), module)
    return module


def reflection(module: Path) -> Json:
    return dict(json.loads(module.with_suffix(".json").read_bytes()))


def _words(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}I", *numbers)


def _three(numbers: Sequence[int], rest: int) -> tuple[int, ...]:
    return (*numbers, rest, rest, rest)[:3]


def _strips(size: int, group: int) -> Iterator[tuple[int, int, int]]:
    """Cuts one dimension into dispatches: the first group, how many, and their size."""
    whole = size // group
    for first in range(0, whole, MOST_GROUPS):
        yield first, min(MOST_GROUPS, whole - first), group
    if size % group:
        yield whole, 1, size % group


def _place(block: bytearray, slot: Json, value: bytes) -> None:
    """The host's vector of three lanes has room for four."""
    if len(value) not in (slot["size"], slot["size"] * 4 / 3):
        raise harness.Failure(f"{len(value)} bytes don't fit {slot}")
    end = slot["offset"] + slot["size"]
    block += STRAY * (end - len(block))
    block[slot["offset"]:end] = value[:slot["size"]]


class _Program:
    """A module on the device, with what its launches share."""

    def __init__(self, code: bytes, reflected: Json) -> None:
        self.code, self.reflected, self.device = code, reflected, driver.cleared()
        self.entry_points = {entry["name"]: entry for entry in reflected["entry_points"]}
        self.objects: dict[Buffer | Image, driver.Object] = {}
        room = max(reflected["printf_buffer_size"] - 4, 0)
        self.buffers = {"constant_data": Buffer(bytes.fromhex(reflected["constant_data"])),
                        "variable_data": Buffer(bytes.fromhex(reflected["variable_data"])),
                        "printf_buffer": Buffer(bytes(4) + STRAY * room)}

    def _new_buffer(self, buffer: Buffer) -> driver.Object:
        data = bytearray(buffer.data + STRAY * (-len(buffer.data) % 4) or STRAY * 4)
        for offset, target in buffer.pointers:
            data[offset:offset + 8] = self._memory(target).address
        return self.device.create("buffer", data=bytes(data))

    def _new_image(self, image: Image) -> driver.Object:
        width, step = CHANNELS[image.channel]
        texels = FIRST_FORMATS[width][image.order] + step
        if image.type == "image1d_buffer":
            return self.device.create("buffer", texels, data=image.data)
        dimensions, view = SHAPES[image.type]
        return self.device.create("image", texels, dimensions - 1, view,
                                  *_three(image.size[:dimensions], 1),
                                  *image.size[dimensions:] or [1], data=image.data)

    def _memory(self, argument: Buffer | Image) -> driver.Object:
        if argument not in self.objects:
            self.objects[argument] = (self._new_buffer(argument) if isinstance(argument, Buffer)
                                      else self._new_image(argument))
        return self.objects[argument]

    def _sampler(self, mask: int) -> driver.Object:
        return self.device.create("sampler", bool(mask & Sampler.LINEAR), ADDRESS_MODES[mask & 14],
                                  not mask & Sampler.NORMALIZED)

    def _content(self, slot: Json, entry: Json, arguments: Sequence[Argument],
                 ranges: dict[str, Sequence[int]]) -> driver.Object | bytes:
        argument: Any = arguments[slot["argument"]] if "argument" in slot else None
        match slot["content"], argument:
            case "value", bytes():
                return bytes(argument)
            case "buffer", None:
                return bytes(8) if slot["passing"] != "descriptor" else self._memory(Buffer(b""))
            case ("buffer", Buffer()) | ("image", Image()):
                return self._memory(argument)
            case "local_size", Local():
                return _words(argument.size // slot.get("unit", 1))
            case "sampler", Sampler():
                scales = any(other["content"] == "sampler_mask" and
                             other["argument"] == slot["argument"] for other in entry["slots"])
                return self._sampler(argument | scales)
            case "channel_order", Image():
                return _words(argument.order)
            case "channel_type", Image():
                return _words(argument.channel)
            case "sampler_mask", Sampler():
                return _words(argument)
            case "literal_sampler", None:
                return self._sampler(slot["sampler_mask"])
            case content, None if content in self.buffers:
                return self._memory(self.buffers[content])
            case content, None if content in ranges:
                return _words(*ranges[content])
        raise harness.Failure(f"{type(argument).__name__} doesn't fit {slot}")

    def _fill_slots(self, entry: Json, arguments: Sequence[Argument],
                    ranges: dict[str, Sequence[int]]) -> None:
        pushed = bytearray(STRAY * entry["push_constant_size"])
        blocks: dict[tuple[int, ...], bytearray] = {}
        for slot in entry["slots"]:
            content = self._content(slot, entry, arguments, ranges)
            value = content.address if isinstance(content, driver.Object) else content
            binding = tuple(slot.get(key, 0) for key in ("set", "binding", "descriptor_type"))
            match slot["passing"]:
                case "descriptor":
                    assert isinstance(content, driver.Object), slot
                    self.device.ask("bind", *binding, content.number)
                case "push_constant":
                    _place(pushed, slot, value)
                case "block_member":
                    _place(blocks.setdefault(binding, bytearray()), slot, value)
                case "spec_constant":
                    for index in range(slot["size"] // 4):
                        self.device.ask("specialize", slot["spec_id"] + index,
                                        data=value[4 * index:][:4])
        for binding, block in blocks.items():
            whole = Buffer(bytes(block) + STRAY * (-len(block) % 16))
            self.device.ask("bind", *binding, self._memory(whole).number)
        if len(pushed) != entry["push_constant_size"] or len(pushed) % 4:
            raise harness.Failure(f"the push constants' size is wrong: {entry}")
        self.device.ask("push", data=bytes(pushed))

    def launch(self, launch: Launch) -> None:
        entry = self.entry_points[launch.name]
        size, offset = _three(launch.size, 1), _three(launch.offset, 0)
        group = _three(launch.group or [max(side, 1) for side in entry["required_group_size"]], 1)
        for region in itertools.product(*map(_strips, size, group)):
            firsts, counts, sides = zip(*region)
            self._fill_slots(entry, launch.arguments, {
                "dimensions": [len(launch.size)], "group_size": sides, "global_offset": offset,
                "global_size": size, "enqueued_group_size": group, "region_group_offset": firsts,
                "group_count": [-(-total // side) for total, side in zip(size, group)],
                "region_offset": [start + first * side
                                  for start, first, side in zip(offset, firsts, group)]})
            self.device.ask("module", data=self.code)
            self.device.ask("dispatch", *counts, entry["required_subgroup_size"],
                            data=launch.name.encode(errors="surrogateescape"))

    def with_role(self, role: str) -> list[Launch]:
        return [Launch(name) for name, entry in self.entry_points.items() if entry["role"] == role]

    def read(self, argument: Argument) -> bytes:
        if not isinstance(argument, Buffer | Image):
            return b""
        if argument not in self.objects:
            return argument.data
        return self.device.read(self.objects[argument])[:len(argument.data)]


def run_program(code: bytes, reflected: Json, launches: Sequence[Launch]) -> Outcome:
    """The initializers, the launches and the finalizers. The outputs are the last launch's."""
    program = _Program(code, reflected)
    for each in (*program.with_role("initializer"), *launches, *program.with_role("finalizer")):
        program.launch(each)
    records = program.read(program.buffers["printf_buffer"])
    return Outcome([*map(program.read, launches[-1].arguments)],
                   printing.printed(records, reflected["formats"]))


def launch_each(module: Path, launches: Sequence[Launch]) -> Outcome:
    given = module.read_bytes(), reflection(module), launches
    outcome = run_program(*given)
    if folder := os.environ.get("FERRY_RECORD"):
        record = pickle.dumps((given, outcome))
        name = f"{module.stem.partition('-')[2]}-{hashlib.sha1(record).hexdigest()[:8]}.launch"
        Path(folder, name).write_bytes(record)
    return outcome


def launch(module: Path, name: str, arguments: Sequence[Argument], size: Sequence[int] = (1,),
           group: Sequence[int] = (), offset: Sequence[int] = ()) -> Outcome:
    return launch_each(module, [Launch(name, arguments, size, group, offset)])


# ---- The harness's jobs --------------------------------------------------------------------------

def _extra(name: str, pixels: bytes) -> Argument:
    """As run_kernel.c makes it."""
    if name == "local":
        return Local(1024)
    if name == "sampler":
        return Sampler.NORMALIZED | Sampler.REPEAT | Sampler.NEAREST
    sign, _, rest = name.partition("_")
    channel = {"signed": Channel.SIGNED_INT8, "unsigned": Channel.UNSIGNED_INT8}.get(sign)
    shape = rest if channel else name
    size = (4,) * (SHAPES[shape][0] + shape.endswith("array"))
    return Image(pixels[:4 * 4**len(size)], size, shape, channel or Channel.UNORM_INT8)


def module_for(program: Path, *flags: str) -> Path:
    """The program is a module for Vulkan already, OpenCL C, IR, or what harness.translate made."""
    if program.with_suffix(".json").exists():
        return program
    if program.suffix == ".cl":
        return translate(harness.compile_opencl(program, "-O2"), *flags)
    source, earlier = harness.ORIGINS.get(program, (program, ()))
    return translate(source, *(flag for flag in earlier if flag != harness.RUNNABLE), *flags)


def run_job(job: harness.Job, *flags: str) -> harness.Result:
    arguments = [Buffer(bytes(job.output_size)), Buffer(job.input),
                 *(_extra(name, job.input) for name in job.extras)]
    try:
        outcome = launch(module_for(job.program, *flags), "test", arguments, [job.global_size],
                         [job.local_size])
    except harness.Failure as failure:
        return harness.Result(error=str(failure))
    return harness.Result(outcome.outputs[0], outcome.printed)
