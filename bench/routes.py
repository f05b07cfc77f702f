"""The ways through Ferry: for each, the commands that race, the library's calls and the targets."""

from dataclasses import dataclass, field, replace

from inputs.modules import LARGE, MEDIUM, SIZES, SMALL, Size

FERRY, FLOOR, LLVM_SPIRV, LLC = "ferry", "floor", "llvm-spirv 19", "llc 22"
PEERS = (LLVM_SPIRV, LLC)


@dataclass(frozen=True)
class Route:
    """In a command, {bitcode} is the input, or what Ferry makes of it if that is SPIR-V."""

    title: str
    commands: dict[str, str]
    floor: str  # what the floor does, in words
    calls: dict[str, str | None]  # the library's calls, each with its floor, as calls.c names them
    switches: tuple[str, ...] = ()  # for those calls
    speedups: dict[Size, float] = field(default_factory=dict)  # the least, over the faster peer
    call_limits: dict[str, float] = field(default_factory=dict)  # the most, over the call's floor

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
    speedups={SMALL: 7, MEDIUM: 4.5, LARGE: 4.5})

REVERSE = Route(
    "SPIR-V to LLVM IR", _WRITING | _translators("-r"),
    "reads the resulting bitcode, in place of building it, then verifies and writes it",
    {"ferry_spirv_to_module": "read+verify", "ferry_spirv_to_ir": "read+verify+write+free"},
    speedups=dict.fromkeys(SIZES, 4))

VULKAN = replace(FORWARD, title="LLVM IR to Vulkan's SPIR-V", speedups=dict.fromkeys(SIZES, 6),
                 commands=FORWARD.among(FLOOR, FERRY).commands | {LLC: _LLC})

FORWARD_TEXT = replace(FORWARD, title="LLVM IR to .spt", switches=("--spirv-text",),
                       commands=_READING | _translators("--spirv-text"))

REVERSE_TEXT = replace(REVERSE, title=".spt to LLVM IR",
                       commands=_WRITING | _translators("-r --spirv-text"),
                       calls={"ferry_spirv_to_ir": "read+verify+write+free"})

TO_TEXT = Route("SPIR-V to .spt", _COPYING | _translators("--to-text"), "copies the input",
                {"ferry_convert_spirv": None}, ("--spirv-text",))

TO_BINARY = replace(TO_TEXT, title=".spt to SPIR-V", switches=(),
                    commands=_COPYING | _translators("--to-binary"))
