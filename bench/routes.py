"""The ways through Ferry: for each, the commands that race, the library's calls and the targets."""

from dataclasses import dataclass, field, replace

from inputs.cache import PARTS
from inputs.modules import LARGE, SIZES, Size

FERRY, FLOOR, LLVM_SPIRV, LLC = "ferry", "floor", "llvm-spirv 19", "llc 22"
PEERS = (LLVM_SPIRV, LLC)
CLSPV, CLSPV_FLAGS = "clspv", "-w --spv-version=1.6 --long-vector --inline-entry-points"


@dataclass(frozen=True)
class Route:
    """In a command, {bitcode} is the input, or what Ferry makes of it if that is SPIR-V, and {stem}
    is the input without its suffix. `&&` joins two programs.
    """

    title: str
    commands: dict[str, str]
    floor: str  # what the floor does, in words
    calls: dict[str, str | None]  # the library's calls, each with its floor, as calls.c names them
    switches: tuple[str, ...] = ()  # for those calls
    speedups: dict[Size, float] = field(default_factory=dict)  # the least, over the faster peer
    call_limits: dict[str, float] = field(default_factory=dict)  # the most, over the call's floor
    call_suffix: str = ""  # of the file beside the input that the calls take in its place

    @property
    def peers(self) -> list[str]:
        return [name for name in self.commands if name not in (FLOOR, FERRY)]

    def among(self, *names: str) -> "Route":
        return replace(self, commands={name: self.commands[name] for name in names})


def _translators(flags: str) -> dict[str, str]:
    return {FERRY: "{build}/ferry " + flags + " {input} -o {output}",
            LLVM_SPIRV: "{translator} " + flags + " {input} -o {output}"}


_READING = {FLOOR: "{build}/bench/bench_floor {bitcode}"}
_WRITING = {FLOOR: "{build}/bench/bench_floor {bitcode} {output}"}
_COPYING = {FLOOR: "cp {input} {output}"}
_LLC = "llc-22 -O0 -filetype=obj {input} -o {output}"

FORWARD = Route(
    "LLVM IR to SPIR-V",
    _READING | _translators("") | {LLC: _LLC + " -mtriple=spirv64-unknown-unknown"},
    "starts, reads the whole module and verifies it",
    {"ferry_module_to_spirv": "read", "ferry_ir_to_spirv": "read+verify+free"},
    speedups=dict.fromkeys(SIZES, 4.5))

REVERSE = Route(
    "SPIR-V to LLVM IR", _WRITING | _translators("-r"),
    "reads the resulting bitcode, in place of building it, then verifies and writes it",
    {"ferry_spirv_to_module": "read+verify", "ferry_spirv_to_ir": "read+verify+write+free"},
    speedups=dict.fromkeys(SIZES, 4.5))

VULKAN = replace(FORWARD, title="LLVM IR to Vulkan's SPIR-V", speedups=dict.fromkeys(SIZES, 6),
                 commands=FORWARD.among(FLOOR, FERRY).commands | {LLC: _LLC})

_PARTS = " ".join(f"{{stem}}.part{number}" for number in range(PARTS))
_THEN_TRANSLATOR = " -o {output}.bc && {translator} {output}.bc -o {output}"
# After opt, llvm-spirv refuses the large module without this.
_ODD_INTEGERS = " --spirv-ext=+SPV_INTEL_arbitrary_precision_integers"

LINK = Route(
    "several modules to SPIR-V",
    _READING | {FERRY: "{build}/ferry " + _PARTS + " -o {output}",
                "llvm-link, llvm-spirv": "llvm-link-19 " + _PARTS + _THEN_TRANSLATOR},
    "reads and verifies the module that was cut", {"ferry_link_to_spirv": "read+verify+free"},
    call_suffix=".parts")

WHOLE = replace(
    FORWARD, title="whole programs to SPIR-V", switches=("--whole-program",), speedups={LARGE: 10},
    commands=FORWARD.among(FLOOR, LLVM_SPIRV).commands | {
        FERRY: "{build}/ferry --whole-program {input} -o {output}",
        "opt, llvm-spirv": "opt-19 -passes=internalize,globaldce {input} "
                           "-internalize-public-api-file={stem}.kernels" + _THEN_TRANSLATOR})

OPTIMIZED = replace(
    FORWARD, title="LLVM IR to SPIR-V with -O2", switches=("--O=2",), speedups={},
    commands=_READING | {
        FERRY: "{build}/ferry -O2 {input} -o {output}",
        "opt, llvm-spirv": "opt-19 -O2 {input}" + _THEN_TRANSLATOR + _ODD_INTEGERS})

_FOR_CLSPV = " " + CLSPV_FLAGS + " {input} -o {output}"

KERNELS = replace(
    FORWARD, title="OpenCL's IR to Vulkan's SPIR-V", switches=("--target-env=vulkan1.3",),
    speedups=dict.fromkeys(SIZES, 5),
    commands=_READING | {FERRY: "{build}/ferry --target-env=vulkan1.3 {input} -o {output}",
                         CLSPV: "clspv -x ir --arch=spir64" + _FOR_CLSPV})

KERNELS_FROM_SOURCE = Route(
    "OpenCL C to Vulkan's SPIR-V",
    {FLOOR: "clang-22 -target spir -cl-std=CL1.2 -w -O2 -emit-llvm -c {input} -o {output}",
     FERRY: "{build}/ferry-clspv" + _FOR_CLSPV, CLSPV: "clspv" + _FOR_CLSPV},
    "is clang -O2, to bitcode", {}, speedups=dict.fromkeys(SIZES, 1))

FORWARD_TEXT = replace(FORWARD, title="LLVM IR to .spt", switches=("--spirv-text",),
                       commands=_READING | _translators("--spirv-text"))

REVERSE_TEXT = replace(REVERSE, title=".spt to LLVM IR",
                       commands=_WRITING | _translators("-r --spirv-text"),
                       calls={"ferry_spirv_to_ir": "read+verify+write+free"})

TO_TEXT = Route("SPIR-V to .spt", _COPYING | _translators("--to-text"), "copies the input",
                {"ferry_convert_spirv": None}, ("--spirv-text",))

TO_BINARY = replace(TO_TEXT, title=".spt to SPIR-V", switches=(),
                    commands=_COPYING | _translators("--to-binary"))
