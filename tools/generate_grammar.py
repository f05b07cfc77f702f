"""Turns Khronos' JSON grammar, and ours, into the C tables that src/spirv/grammar.h describes.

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

# What producers write and Khronos' headers lack. Its "extensions" are those that no entry names.
EXTRA_GRAMMAR = Path(__file__).resolve().parent.parent / "src/spirv/extra.grammar.json"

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


def add_missing(entries: list[Entry], extras: list[Entry]) -> list[Entry]:
    """Newer headers may have an entry already, and are then right. Returns those added."""
    known = set(map(number, entries))
    missing = [{"version": "None", **entry} for entry in extras if number(entry) not in known]
    entries += missing
    return missing


def all_entries(grammar: Entry) -> list[Entry]:
    return [*grammar["instructions"],
            *(entry for kind in grammar["operand_kinds"] for entry in kind.get("enumerants", []))]


def correct(grammar: Entry) -> None:
    for entry in all_entries(grammar):
        if "PipeBlocking" in entry.get("opname", ""):
            # The grammar takes the pipe and the pointer of these for a result type and a result.
            entry["operands"] = [{"kind": "IdRef"}] * 4
        if entry.get("enumerant", "").startswith("FuseLoopsInFunction"):
            # The grammar lacks the two operands that SPV_INTEL_loop_fuse gives it.
            entry.setdefault("parameters", [{"kind": "LiteralInteger", "quantifier": "?"}] * 2)


def read_grammar(folder: Path) -> Entry:
    """Both grammars as one, with all "extensions", and the "constants" that spirv.h lacks."""
    grammar: Entry = json.loads((folder / "spirv.core.grammar.json").read_text())
    extra = json.loads(EXTRA_GRAMMAR.read_text())
    correct(grammar)
    constants = {f"Spv{entry['opname']}": number(entry)
                 for entry in add_missing(grammar["instructions"], extra["instructions"])}
    kinds = {kind["kind"]: kind for kind in grammar["operand_kinds"]}
    for kind in extra["operand_kinds"]:
        known = kinds[kind["kind"]]
        suffix = "Mask" if known["category"] == "BitEnum" else ""
        for entry in add_missing(known["enumerants"], kind["enumerants"]):
            constants[f"Spv{kind['kind']}{entry['enumerant']}{suffix}"] = number(entry)
    named = {name for entry in all_entries(grammar) + all_entries(extra)
             for name in entry.get("extensions", [])}
    return {**grammar, "constants": constants, "extensions": sorted({*named, *extra["extensions"]})}


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    core = read_grammar(folder)
    kinds, extensions = core["operand_kinds"], core["extensions"]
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
        + "".join(f"#define {name} {value}\n" for name, value in core["constants"].items())
        + enum("SpirvKind", [*(f"KIND_{kind['kind']}" for kind in kinds), "KIND_COUNT"])
        + enum("SpirvExtension", [*map(identifier, extensions), "EXTENSION_COUNT"])
        + f"enum {{ SPIRV_OPCODE_BOUND = {max(map(number, core['instructions'])) + 1} }};\n")


if __name__ == "__main__":
    main()
