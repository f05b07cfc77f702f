"""Modules that call every overload of every builtin that clang declares in opencl-c.h."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import harness

TARGETS = ("spir", "spir64")
STANDARDS = ("CL3.0", "CL2.0", "CL1.2")
WITH_HEADER = ("-cl-no-stdinc", "-include", "opencl-c.h", "-w")

# A module for each family, so that one fault hides few others. The first match counts.
FAMILIES = {
    "motion estimation": r"intel_sub_group_avc_",
    "vendor": r"amd_|arm_|intel_sub_group_ime_",
    "intel": r"intel_",
    "conversions": r"convert_",
    "loads and stores": r"vload|vstore|async_|wait_group|prefetch",
    "atomics": r"atom",
    "images": r".*image",
    "groups": r".*(sub|work)_group",
    "enqueue": r"ndrange|enqueue|.*event|.*queue|.*reserve_id",
    "others": r"",
}

# Arguments that programs give as constants, by their type.
CONSTANT_BY_TYPE = {
    "memory_order": "memory_order_seq_cst",
    "memory_scope": "memory_scope_work_group",
    "cl_mem_fence_flags": "CLK_GLOBAL_MEM_FENCE",
    "clk_profiling_info": "CLK_PROFILING_COMMAND_EXEC_TIME",
}
# The same for the last argument, by the start of the function's name.
LAST_CONSTANT_BY_NAME = {
    "sub_group_clustered_": "4",
    "printf": '"text"',
}

# A repeated declaration has "prev" before its location, and so does not match.
DECLARATION = re.compile(r"^[|`]-FunctionDecl \w+ <.* (\w+) '([^'(]*)\(([^']*)\)'", re.MULTILINE)


@dataclass(frozen=True)
class Overload:
    name: str
    result: str
    parameters: tuple[str, ...]

    def family(self) -> str:
        if self.name.startswith("write_image") and len(self.parameters) == 4:
            return "mipmap writes"
        return next(name for name, pattern in FAMILIES.items() if re.match(pattern, self.name))

    def argument(self, index: int) -> str:
        type_name = self.parameters[index].removeprefix("__private ")
        constant = CONSTANT_BY_TYPE.get(type_name)
        if index == len(self.parameters) - 1:
            constant = next((value for start, value in LAST_CONSTANT_BY_NAME.items()
                             if self.name.startswith(start)), constant)
        return f"({type_name}){constant}" if constant else f"a{index}"

    def caller(self, number: int) -> str:
        """A function that passes its parameters on to the overload."""
        parameters = ", ".join(f"{each} a{index}" for index, each in enumerate(self.parameters))
        arguments = ", ".join(map(self.argument, range(len(self.parameters))))
        return (f"{self.result} call{number}_{self.name}({parameters or 'void'})"
                f" {{ return {self.name}({arguments}); }}")


@dataclass(frozen=True)
class Batch:
    target: str
    standard: str
    family: str
    overloads: list[Overload]

    def __str__(self) -> str:
        return f"{self.target} {self.standard} {self.family}"

    def compile(self) -> Path:
        lines = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
                 *(overload.caller(number) for number, overload in enumerate(self.overloads))]
        return harness.compile_opencl(harness.scratch_file("builtins.cl", "\n".join(lines)), "-O0",
                                      "-target", self.target, f"-cl-std={self.standard}",
                                      *WITH_HEADER)


def declared_overloads(target: str, standard: str) -> list[Overload]:
    tree = harness.run(harness.CLANG, "-target", target, f"-cl-std={standard}", *WITH_HEADER,
                       "-fsyntax-only", "-Xclang", "-ast-dump", "-x", "cl", "/dev/null")
    return [Overload(name, result.strip(), tuple(each for each in parameters.split(", ")
                                                 if each not in ("void", "...", "")))
            for name, result, parameters in DECLARATION.findall(tree)]


def batches(target: str) -> Iterator[Batch]:
    """Each overload once, under the newest standard that has it."""
    seen: set[Overload] = set()
    for standard in STANDARDS:
        families = defaultdict(list)
        for overload in declared_overloads(target, standard):
            if overload not in seen:
                seen.add(overload)
                families[overload.family()].append(overload)
        for family, overloads in families.items():
            yield Batch(target, standard, family, overloads)


def declared_names(bitcode: Path) -> set[str]:
    """The mangled names of the functions that a module calls and does not define."""
    names = harness.run(harness.LLVM_TOOLS / "llvm-nm", "--undefined-only", "-j", bitcode)
    return set(names.split())
