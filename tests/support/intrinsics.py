"""Calls of each target-independent intrinsic, made from the installed LLVM's own description."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from . import harness

Record = dict[str, Any]

# What stands for an overloaded type. The first choices are legal, and the others are not.
INTEGERS = ("i32", "<4 x i32>", "i64", "i96", "<6 x i48>", "<4 x i1>", "<6 x i1>")
FLOATS = ("float", "<4 x float>", "<6 x double>", "bfloat")
VECTORS = ("<4 x i32>", "<4 x float>", "<4 x i1>", "<4 x ptr>", "<6 x i48>", "<6 x double>",
           "<6 x i24>", "<6 x half>")
OVERLOADS = {"anyint": INTEGERS, "anyfloat": FLOATS, "anyvector": VECTORS,
             "anyptr": ("ptr", "ptr addrspace(1)"),
             "any": ("i32", "float", "ptr", "i96", "<4 x i32>", "<6 x i48>")}
FIXED_IMMEDIATES = {"i1": "0", "double": "0.5"}
LANES_BY_CODE = {1: "i1", 4: "i32"}  # LLVM's IIT_I1 and IIT_I32

# These pass the verifier only beside other instructions, a declaration or debug information.
NEED_A_CONTEXT = {"dbg.assign", "dbg.declare", "dbg.label", "dbg.value", "fake.use",
                  "experimental.convergence.entry", "experimental.convergence.loop",
                  "lifetime.start", "lifetime.end", "threadlocal.address", "va_start"}

ROUNDING, EXCEPTIONS = 'metadata !"round.tonearest"', 'metadata !"fpexcept.ignore"'
PRELUDE = 'target triple = "spir64"\n!0 = distinct !{!0}\n!1 = !{!2}\n!2 = distinct !{!2, !0}\n'


def shape(type_name: str) -> tuple[int, str]:
    """The number of lanes, 0 for a scalar, and their type."""
    vector = re.fullmatch(r"<(\d+) x (.*)>", type_name)
    return (int(vector[1]), vector[2]) if vector else (0, type_name)


def shaped(lanes: int, lane: str) -> str:
    return f"<{lanes} x {lane}>" if lanes else lane


def plain_name(record: Record) -> str:
    return str(record["!name"]).removeprefix("llvm_").removesuffix("_ty")


def derived_type(record: Record, overloads: list[str]) -> str:
    lanes, lane = shape(overloads[record["Number"]])
    match record["!superclasses"][-1]:
        case "LLVMScalarOrSameVectorWidth":
            return shaped(lanes, LANES_BY_CODE.get(record["Sig"][-1], "ptr"))
        case "LLVMVectorElementType":
            return lane
        case "LLVMVectorOfAnyPointersToElt":
            return shaped(lanes, "ptr addrspace(1)")
        case "LLVMOneNthElementsVectorType":
            return shaped(lanes // record["Sig"][-1], lane)
        case "LLVMHalfElementsVectorType":
            return shaped(lanes // 2, lane)
    return shaped(lanes, lane)


class Intrinsic:
    def __init__(self, record: Record, records: dict[str, Record]):
        self.name: str = (record["LLVMName"].removeprefix("llvm.")
                          or record["!name"].removeprefix("int_").replace("_", "."))
        self.result_count = len(record["RetTypes"])
        types = (records[each["def"]] for each in record["RetTypes"] + record["ParamTypes"])
        self.types = [each for each in types if plain_name(each) != "vararg"]
        properties = (records[each["def"]] for each in record["IntrProperties"])
        self.immediates = {each["ArgNo"] - 1 for each in properties
                           if "ImmArg" in each["!superclasses"]}

    def signatures(self) -> Iterator[list[str]]:
        choices = [OVERLOADS[name] for name in map(plain_name, self.types) if name in OVERLOADS]
        if "interleave" in self.name:
            choices = [tuple(shaped(2 * int(self.name[-1]), lane) for lane in ("i32", "i48"))]
        for overloads in itertools.product(*choices):
            if len(overloads) > 2 and len({*overloads} & {*VECTORS}) > 1:
                continue  # too many to try
            unused = iter(overloads)
            yield [derived_type(each, list(overloads)) if each["!anonymous"]
                   else next(unused) if plain_name(each) in OVERLOADS else plain_name(each)
                   for each in self.types]

    def metadata(self, index: int) -> str:
        if "constrained" in self.name and index + self.result_count == len(self.types) - 1:
            return EXCEPTIONS
        if "cmp" in self.name:
            return 'metadata !"ult"'
        return ROUNDING if re.search("constrained|round", self.name) else "metadata !1"

    def argument(self, index: int, type_name: str, guess: int) -> str:
        if type_name == "metadata":
            return self.metadata(index)
        if index in self.immediates:
            return f"{type_name} {FIXED_IMMEDIATES.get(type_name, guess)}"
        if type_name == "token":
            return "token none"
        return f"{type_name} {'align 8' if type_name.startswith('ptr') else ''} %p{index}"

    def modules(self) -> Iterator[list[str]]:
        """For each signature, modules that guess at the arguments that have to be constant."""
        for types in self.signatures():
            results, given = types[:self.result_count], types[self.result_count:]
            result = "{" + ", ".join(results) + "}" if len(results) > 1 else "".join(results)
            parameters = ", ".join(f"{name} %p{index}" for index, name in enumerate(given)
                                   if name not in ("metadata", "token"))
            returned = result if result not in ("", "token") else "void"
            lists = dict.fromkeys(
                ", ".join(self.argument(index, name, guess) for index, name in enumerate(given))
                for guess in (2, 1, 0))
            yield [f"{PRELUDE}define {returned} @test({parameters}) {{\n"
                   f"{'%r = ' if result else ''}call {result or 'void'} "
                   f"@llvm.{self.name}({arguments})\n"
                   f"ret {returned} {'%r' if returned != 'void' else ''}\n}}\n"
                   for arguments in lists]


def installed() -> list[Intrinsic]:
    headers = harness.LLVM_TOOLS.parent / "include"
    description = (headers / "llvm/IR/Intrinsics.td").read_text()
    independent = re.sub(r'include "llvm/IR/Intrinsics\w+\.td"', "", description)
    records = json.loads(harness.run(harness.LLVM_TOOLS / "llvm-tblgen", "--dump-json", "-I",
                                     headers, harness.scratch_file("intrinsics.td", independent)))
    return [Intrinsic(records[name], records) for name in records["!instanceof"]["Intrinsic"]]
