"""Turns Khronos' JSON grammar into the C tables that src/spirv/grammar.h describes.

Usage: generate_grammar.py GRAMMAR_FOLDER OUTPUT_FOLDER
"""

import json
import sys
from itertools import takewhile
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

INSTRUCTION_SETS = {
    "opencl": "extinst.opencl.std.100.grammar.json",
    "glsl": "extinst.glsl.std.450.grammar.json",
}
DEBUG_INSTRUCTION_SETS = ["extinst.opencl.debuginfo.100.grammar.json",
                          "extinst.nonsemantic.shader.debuginfo.100.grammar.json"]

# Extensions that add no instruction or enumerant to this grammar, so that it doesn't name them.
UNLISTED_EXTENSIONS = """
    SPV_EXT_image_raw10_raw12 SPV_EXT_relaxed_printf_string_address_space
    SPV_INTEL_16bit_atomics SPV_INTEL_arithmetic_fence
    SPV_INTEL_bfloat16_arithmetic SPV_INTEL_complex_float_mul_div SPV_INTEL_fast_composite
    SPV_INTEL_fp_conversions SPV_INTEL_global_variable_decorations SPV_INTEL_hw_thread_queries
    SPV_INTEL_joint_matrix SPV_INTEL_long_constant_composite SPV_INTEL_optimization_hints
    SPV_INTEL_predicated_io SPV_INTEL_rounded_divide_sqrt SPV_INTEL_shader_atomic_bfloat16
    SPV_INTEL_sigmoid SPV_INTEL_subgroup_requirements SPV_INTEL_tensor_float32_rounding
    SPV_INTEL_token_type SPV_KHR_non_semantic_info
""".split()

# Enumerants that producers write and these headers still lack.
NEWER_ENUMERANTS = {
    "Capability": {"enumerant": "Float4EXT", "value": 4229, "version": "None",
                   "extensions": ["SPV_EXT_ocp_microscaling_types"]},
    "Decoration": {"enumerant": "ArgumentAttributeINTEL", "value": 6409, "version": "None",
                   "capabilities": ["FunctionPointersINTEL"],
                   "parameters": [{"kind": "LiteralInteger"}] * 2},
    "FPEncoding": {"enumerant": "Float4E2M1EXT", "value": 4225, "version": "None",
                   "capabilities": ["Float4EXT"]},
}

QUANTIFIERS = {None: "SPIRV_ONE", "?": "SPIRV_OPTIONAL", "*": "SPIRV_ANY_NUMBER"}
CATEGORIES = {"Id": "SPIRV_ID", "Literal": "SPIRV_LITERAL", "Composite": "SPIRV_PAIR",
              "ValueEnum": "SPIRV_CHOICE", "BitEnum": "SPIRV_MASK"}


def version(text: str | None, default: str) -> str:
    if text is None:
        return default
    return "SPIRV_NO_VERSION" if text == "None" else f"SPIRV_VERSION({text.replace('.', ', ')})"


def number(entry: Entry) -> int:
    value = entry.get("opcode", entry.get("value"))
    return int(str(value), 0)


def identifier(extension: str) -> str:
    return "EXTENSION_" + extension.removeprefix("SPV_")


class Source:
    """The C file: lists that entries point to, each written once, and the tables."""

    def __init__(self, capabilities: dict[str, int]) -> None:
        self.capabilities = capabilities
        self.lines = ['#include "spirv/grammar.h"']
        self.lists: dict[str, str] = {}

    def shared_list(self, item_type: str, items: list[str]) -> str:
        """The pointer and count of a constant array."""
        if not items:
            return "NULL, 0"
        text = ", ".join(items)
        if text not in self.lists:
            self.lists[text] = f"list_{len(self.lists)}"
            self.lines.append(f"static const {item_type} {self.lists[text]}[] = {{{text}}};")
        return f"{self.lists[text]}, {len(items)}"

    def operands(self, operands: list[Entry]) -> str:
        return self.shared_list("SpirvOperand", [
            f"{{KIND_{each['kind']}, {QUANTIFIERS[each.get('quantifier')]}}}" for each in operands])

    def entry(self, name: str, entry: Entry) -> str:
        capabilities = [str(self.capabilities[each]) for each in entry.get("capabilities", [])]
        extensions = [identifier(each) for each in entry.get("extensions", [])]
        operands = entry.get("operands", entry.get("parameters", []))
        ids = takewhile(lambda each: each["kind"].startswith("Id") and "quantifier" not in each,
                        operands)
        return (f'{{"{name}", {number(entry)}u, '
                f'{version(entry.get("version"), "SPIRV_VERSION(1, 0)")}, '
                f'{version(entry.get("lastVersion"), "SPIRV_NO_VERSION")}, '
                f'{len(list(ids))}, {{{self.operands(operands)}}}, '
                f'{{{self.shared_list("uint16_t", capabilities)}}}, '
                f'{{{self.shared_list("uint16_t", extensions)}}}}}')

    def table(self, entries: list[Entry]) -> str:
        """Sorted by value, with each entry's aliases after it."""
        named = [(name.removeprefix("Op") if "opname" in entry else name, entry)
                 for entry in sorted(entries, key=number)
                 for name in [entry.get("opname") or entry["enumerant"], *entry.get("aliases", [])]]
        rows = self.shared_list("SpirvEntry", [self.entry(*each) for each in named])
        by_name = sorted(range(len(named)), key=lambda index: str(named[index][0]))
        return f"{{{rows}, {{{self.shared_list('uint16_t', [*map(str, by_name)])}}}}}"

    def kind(self, kind: Entry) -> str:
        pair = self.operands([{"kind": base} for base in kind.get("bases", [])])
        return (f'{{"{kind["kind"]}", {CATEGORIES[kind["category"]]}, '
                f'{self.table(kind.get("enumerants", []))}, {{{pair}}}}}')

    def define(self, declaration: str, value: str) -> None:
        self.lines.append(f"const {declaration} = {value};")


def enum(name: str, members: list[str]) -> str:
    return "typedef enum {\n" + "".join(f"  {member},\n" for member in members) + f"}} {name};\n"


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    core = json.loads((folder / "spirv.core.grammar.json").read_text())
    kinds = core["operand_kinds"]
    for kind in kinds:
        newer = NEWER_ENUMERANTS.get(kind["kind"])
        if newer and all(entry["value"] != newer["value"] for entry in kind["enumerants"]):
            kind["enumerants"].append(newer)
    # The grammar takes the pipe and the pointer of these for a result type and a result.
    for instruction in core["instructions"]:
        if "PipeBlocking" in instruction["opname"]:
            instruction["operands"] = [{"kind": "IdRef"}] * 4
    everything = core["instructions"] + [e for kind in kinds for e in kind.get("enumerants", [])]
    for entry in everything:
        if entry.get("enumerant", "").startswith("FuseLoopsInFunction"):
            # The grammar lacks the two operands that SPV_INTEL_loop_fuse gives it.
            entry.setdefault("parameters", [{"kind": "LiteralInteger", "quantifier": "?"}] * 2)
    extensions = sorted({name for entry in everything for name in entry.get("extensions", [])}
                        | set(UNLISTED_EXTENSIONS))
    capabilities = next(kind for kind in kinds if kind["kind"] == "Capability")["enumerants"]

    source = Source({name: number(entry) for entry in capabilities
                     for name in [entry["enumerant"], *entry.get("aliases", [])]})
    source.define("SpirvTable spirv_instructions", source.table(core["instructions"]))
    for name, file in INSTRUCTION_SETS.items():
        instructions = json.loads((folder / file).read_text())["instructions"]
        source.define(f"SpirvTable spirv_{name}_instructions", source.table(instructions))
    debug_names = {each["opcode"]: each["opname"] for file in DEBUG_INSTRUCTION_SETS
                   for each in json.loads((folder / file).read_text())["instructions"]}
    source.define("SpirvTable spirv_debug_names", source.table(
        [{"opname": name, "opcode": opcode} for opcode, name in debug_names.items()]))
    source.define("SpirvKindInfo spirv_kinds[]", "{" + ",\n".join(map(source.kind, kinds)) + "}")
    source.define("char *const spirv_extension_names[]",
                  "{" + ", ".join(f'"{name}"' for name in extensions) + "}")

    output.mkdir(parents=True, exist_ok=True)
    (output / "grammar_tables.c").write_text("\n".join(source.lines) + "\n")
    (output / "grammar_tables.h").write_text(
        "#pragma once\n"
        + enum("SpirvKind", [*(f"KIND_{kind['kind']}" for kind in kinds), "KIND_COUNT"])
        + enum("SpirvExtension", [*map(identifier, extensions), "EXTENSION_COUNT"])
        + f"enum {{ SPIRV_OPCODE_BOUND = {max(map(number, core['instructions'])) + 1} }};\n")


if __name__ == "__main__":
    main()
