"""A Vulkan device, through one process of run_vulkan.c that lasts until it fails.

FERRY_VULKAN_ICD is the driver's manifest or its folder, and lavapipe's at first. If it is empty the
loader chooses.
"""

import atexit
import contextlib
import os
import struct
import subprocess
from dataclasses import dataclass

from . import harness

RUNNER = os.environ.get("FERRY_VULKAN_RUNNER", harness.ROOT / "build/tests/run_vulkan")
MANIFEST = os.environ.get("FERRY_VULKAN_ICD",
                          str(harness.ROOT / ".deps/lavapipe/share/vulkan/icd.d"))

# The vector width gives lavapipe subgroups of 8 lanes on every processor. The driver leaks.
ENVIRONMENT = {**os.environ, **({"VK_DRIVER_FILES": MANIFEST} if MANIFEST else {}),
               "LP_NATIVE_VECTOR_WIDTH": "256", "MESA_SHADER_CACHE_DISABLE": "true",
               "ASAN_OPTIONS": "detect_leaks=0"}


@dataclass(frozen=True)
class Object:
    """A buffer, an image or a sampler."""

    number: int
    address: bytes  # of a buffer


class Driver:
    def __init__(self) -> None:
        self.log = harness.scratch_path("driver.log")
        with self.log.open("wb") as log:
            self.process = subprocess.Popen([RUNNER], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                            stderr=log, env=ENVIRONMENT)
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        self.object_count = 0
        atexit.register(self.close)

    def close(self) -> None:
        for stream in (self.requests, self.answers):
            with contextlib.suppress(BrokenPipeError):
                stream.close()
        self.process.wait()

    def ask(self, name: str, *numbers: int, data: bytes = b"") -> bytes:
        """run_vulkan.c says what each request takes."""
        request = struct.pack("16s10I", name.encode(), *(*numbers, *[0] * 9)[:9], len(data))
        try:
            self.requests.write(request + data)
            self.requests.flush()
            return self.answers.read(*struct.unpack("Q", self.answers.read(8)))
        except (BrokenPipeError, struct.error):
            self.close()
            raise harness.Failure(f"the driver exited with {self.process.returncode} in '{name}': "
                                  f"{self.log.read_text(errors='replace')[-2000:]}") from None

    def create(self, kind: str, *numbers: int, data: bytes = b"") -> Object:
        self.object_count += 1
        return Object(self.object_count - 1, self.ask(kind, *numbers, data=data))

    def read(self, source: Object) -> bytes:
        return self.ask("read", source.number)


_drivers: dict[int, Driver] = {}  # by process, since a fork must not share its parent's


def cleared() -> Driver:
    """The device, without any objects."""
    driver = _drivers.get(os.getpid())
    if not driver or driver.process.poll() is not None:
        driver = _drivers[os.getpid()] = Driver()
    driver.ask("clear")
    driver.object_count = 0
    return driver
