#!/usr/bin/env python3
"""Prints the table of docs/extensions.md: list_extensions.py GRAMMAR_FOLDER."""
import re
import sys
from pathlib import Path

from generate_grammar import Entry, read_grammar

SOURCE = Path(__file__).resolve().parent.parent / "src"
VENDORS = ("KHR", "EXT", "INTEL", "ALTERA")
NAMED_KINDS = ("Capability", "Decoration", "ExecutionMode")
NAMES = re.compile(rf"\b(?:EXTENSION_|OP\(|Spv(?:Op|{'|'.join(NAMED_KINDS)}))(\w+)")


def needs_shader(name: str, capabilities: dict[str, Entry]) -> bool:
    return name == "Shader" or any(needs_shader(implied, capabilities)
                                   for implied in capabilities[name].get("capabilities", []))


def folders_naming(names: set[str], words: dict[str, set[str]]) -> str:
    return " ".join(f"`{folder}`" for folder in sorted(words) if words[folder] & names)


def table(folder: Path) -> str:
    grammar = read_grammar(folder)
    listed = next(kind for kind in grammar["operand_kinds"] if kind["kind"] == "Capability")
    capabilities = {name: entry for entry in listed["enumerants"]
                    for name in [entry["enumerant"], *entry.get("aliases", [])]}
    words: dict[str, set[str]] = {}
    for file in SOURCE.rglob("*.[ch]"):
        found = NAMES.findall(file.read_text())
        words.setdefault(file.relative_to(SOURCE).parts[0], set()).update(found)
    entries = [entry for kind in grammar["operand_kinds"] if kind["kind"] in NAMED_KINDS
               for entry in kind["enumerants"]]
    lines = ["| Extension | Instructions | Code of its own in |", "|---|---|---|"]
    for extension in grammar["extensions"]:
        own = {name for name, entry in capabilities.items()
               if extension in entry.get("extensions", [])}
        instructions = {entry["opname"][2:] for entry in grammar["instructions"]
                        if own & set(entry.get("capabilities", []))}
        enumerants = {entry["enumerant"] for entry in entries
                      if own & set(entry.get("capabilities", []))}
        code = folders_naming({extension[4:]} | own | instructions | enumerants, words)
        suits_kernels = any(not needs_shader(name, capabilities) for name in own)
        if code or (suits_kernels and extension.split("_")[1] in VENDORS):
            lines.append(f"| `{extension}` | {len(instructions) or ''} | {code} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(table(Path(sys.argv[1])), end="")
