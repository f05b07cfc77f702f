"""SPIR-V modules written as assembly, and their way to LLVM IR."""

import re
from pathlib import Path

from . import harness

DIALECTS = ("CL1.2", "CL2.0", "SPV-IR")

# What the tests name without declaring it. Each is declared only where it is used.
SCALARS = {"void": "Void", "bool": "Bool", "uchar": "Int 8 0", "ushort": "Int 16 0",
           "uint": "Int 32 0", "ulong": "Int 64 0", "half": "Float 16", "float": "Float 32",
           "double": "Float 64"}
SPACES = {"global": "CrossWorkgroup", "local": "Workgroup", "private": "Function",
          "generic": "Generic", "constant": "UniformConstant", "input": "Input"}


def _declare(name: str, lines: dict[str, str]) -> None:
    """Declares the likes of %uint, %float4, %global_uint, %uint_7 and %true."""
    head, _, tail = name.partition("_")
    if name in SCALARS:
        line = f"OpType{SCALARS[name]}"
    elif name in ("true", "false"):
        line = f"OpConstant{name.title()} %bool"
    elif (vector := re.fullmatch(r"([a-z]+)(\d+)", name)) and vector[1] in SCALARS:
        line = f"OpTypeVector %{vector[1]} {vector[2]}"
    elif head in SPACES and re.fullmatch(rf"({'|'.join(SCALARS)})\d*", tail):
        line = f"OpTypePointer {SPACES[head]} %{tail}"
    elif head in SCALARS and tail.isdigit():
        line = f"OpConstant %{head} {tail}"
    else:
        return
    for part in re.findall(r"%(\w+)", line):
        _declare(part, lines)
    lines.setdefault(name, f"%{name} = {line}")


def kernel(body: str = "", declarations: str = "", notes: str = "", functions: str = "",
           parameters: tuple[str, ...] = ("out: global_uint", "in: global_uint")) -> str:
    """A module around the kernel `test`. The notes are execution modes, names and decorations."""
    named = [each.split(": ") for each in parameters]
    rest = "\n".join([
        declarations,
        "%kernel_type = OpTypeFunction %void " + " ".join(f"%{type}" for _, type in named),
        "%test = OpFunction %void None %kernel_type",
        *(f"%{name} = OpFunctionParameter %{type}" for name, type in named),
        "%entry = OpLabel", body, "OpReturn", "OpFunctionEnd", functions])
    implied: dict[str, str] = {}
    for name in re.findall(r"%(\w+)", notes + rest):
        _declare(name, implied)
    return "\n".join(["OpCapability Addresses", "OpCapability Kernel",
                      '%std = OpExtInstImport "OpenCL.std"', "OpMemoryModel Physical64 OpenCL",
                      'OpEntryPoint Kernel %test "test"', notes, *implied.values(), rest])


def assemble(text: str, version: str = "1.4") -> Path:
    module = harness.scratch_path("module.spv")
    harness.run(harness.SPIRV_AS, "--target-env", f"spv{version}",
                harness.scratch_file("module.spvasm", text), "-o", module)
    return module


def lift(module: Path, dialect: str = "CL2.0", *flags: str) -> Path:
    """SPIR-V to textual IR that LLVM reads and verifies."""
    ir = harness.scratch_path(f"{module.stem}.ll")
    harness.run(harness.FERRY, "-r", f"--spirv-target-env={dialect}", *flags, module, "-o", ir)
    harness.run(harness.LLVM_AS, "--disable-output", ir)
    return ir


def round_trip(module: Path, dialect: str = "CL2.0", *flags: str) -> Path:
    """SPIR-V to LLVM IR, and from there to SPIR-V that a runtime loads."""
    return harness.translate(lift(module, dialect, *flags), harness.RUNNABLE)


def declared_functions(ir: Path) -> set[str]:
    """Those that a runtime's library has to define."""
    return set(re.findall(r"^declare .*?@(?!llvm\.)([\w.]+)\(", ir.read_text(), re.MULTILINE))
