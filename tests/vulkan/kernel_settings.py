"""The ways in which a kernel can come to Vulkan, and a test case that tries each."""

import functools
import itertools
import re
import struct
import unittest
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from support import harness, kernel_text, vulkan
from support.arguments import Argument

DESCRIPTORS, ADDRESSES = "--buffers=descriptors", "--buffers=addresses"

# The capabilities that a device can't have without each feature.
CAPABILITIES = {"int8": r"Int8", "int16": r"Int16", "int64": r"Int64\w*",
                "storage8": r"\w+8BitAccess|StoragePushConstant8",
                "storage16": r"\w+16BitAccess|StorageUniform\w*16|StoragePushConstant16",
                "storage-capabilities": r"\w+BitAccess|Storage\w+(8|16)"}


@dataclass(frozen=True)
class Setting:
    target: str
    level: str
    buffers: str
    lacks: tuple[str, ...] = ()
    own_level: str = "-O0"

    def flags(self) -> list[str]:
        return [self.buffers, self.own_level, *(f"--device=-{feature}" for feature in self.lacks)]


PLAIN = [Setting("spir64", "-O2", DESCRIPTORS), Setting("spir64", "-O0", ADDRESSES),
         Setting("spir", "-O0", DESCRIPTORS), Setting("spir64", "-O2", ADDRESSES),
         Setting("spir64", "-O0", DESCRIPTORS, own_level="-O2")]
LACKING = [*(Setting("spir64", "-O2", buffers, (feature,))
             for feature, buffers in zip(CAPABILITIES, itertools.cycle([DESCRIPTORS, ADDRESSES]))),
           Setting("spir", "-O0", DESCRIPTORS, tuple(CAPABILITIES)),
           Setting("spir64", "-O2", ADDRESSES, tuple(CAPABILITIES))]


def packed(code: str, numbers: Iterable[float]) -> bytes:
    return b"".join(struct.pack(code, number) for number in numbers)


@functools.cache
def bitcode(source: str, *flags: str) -> Path:
    return kernel_text.from_opencl(source, "-cl-kernel-arg-info", *flags)


class KernelTest(unittest.TestCase):
    maxDiff = None

    def translated(self, source: str, setting: Setting, *flags: str) -> Path:
        module = vulkan.translate(bitcode(source, "-target", setting.target, setting.level),
                                  *setting.flags(), *flags)
        for feature in setting.lacks:
            self.assertFalse(re.findall(rf"(?m)^OpCapability (?:{CAPABILITIES[feature]})$",
                                        harness.disassemble(module)))
        return module

    def settings(self, every_device: bool = False) -> Iterator[Setting]:
        """Unless a test is about narrow and wide types, it gets one of the lesser devices."""
        yield from PLAIN
        yield from LACKING if every_device else [
            LACKING[zlib.crc32(self.id().rpartition(".")[2].encode()) % len(LACKING)]]

    def expect(self, source: str, arguments: Sequence[Argument], output: bytes, *flags: str,
               size: Sequence[int] = (1,), group: Sequence[int] = (), offset: Sequence[int] = (),
               printed: str = "", settings: Iterable[Setting] = ()) -> None:
        """The kernel `test` must leave `output` in its first argument."""
        for setting in settings or self.settings():
            with self.subTest(setting, flags=flags):
                outcome = vulkan.launch(self.translated(source, setting, *flags), "test", arguments,
                                        size, group, offset)
                self.assertEqual(harness.difference(
                    harness.Result(outcome.outputs[0], outcome.printed),
                    harness.Result(output, printed)), "")
