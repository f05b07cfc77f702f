"""Lists the expressions whose order of evaluation could change Ferry's output.

C leaves open the order of a call's arguments, an operator's operands and a list's initializers, and
GCC and clang choose differently. So at most one of such siblings may build IR, write words or take
ids, itself or through what it calls. Give the others a name, in a statement of their own.

Usage: find_unsequenced.py BUILD_FOLDER
"""

from __future__ import annotations

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = f"{ROOT}/src/"

# Where all effects end. A call through a pointer counts as one too.
EFFECTS = re.compile(r"LLVM(Build|Add|Append|Insert|Position|StructCreateNamed)\w*"
                     r"|accessor_(add_|as_instruction|demote|expand|inline|split|with)\w*"
                     r"|builder_(new_id|write\w*|add\w*)|add_word")

TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|"""
                   r"->|&&|\|\||<<=|>>=|[-+*/%&|^<>=!]=|\S")
HEADS = {"if", "for", "while", "switch"}
UNEVALUATED = {"sizeof", "_Alignof", "__typeof__", "__attribute__", "_Static_assert"}

# From the loosest binding: the operators, and whether they order their operands.
LEVELS = [({","}, True), ({"=", "<<=", ">>=", *(f"{sign}=" for sign in "+-*/%&|^")}, False),
          ({"?", ":", "&&", "||"}, True), ({"==", "!=", "<=", ">=", *"+-*/%&|^<>"}, False)]


@dataclass
class Node:
    """A token, or an opening bracket with all that it encloses."""

    text: str
    file: str
    line: int
    inside: list[Node] = field(default_factory=list)


def preprocess(entry: dict[str, str]) -> str:
    words = shlex.split(entry["command"])
    flags = [word for word in words[:words.index("-o")] if word != "-Werror"]
    return subprocess.run([*flags, "-E", entry["file"]], cwd=entry["directory"], check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def parse(text: str, declared: set[str]) -> list[Node]:
    """What comes from Ferry's own files. Adds the functions of all files to `declared`."""
    open_lists: list[list[Node]] = [[]]
    file, line = "", 0
    for row in text.splitlines():
        line += 1
        if marker := re.match(r'# (\d+) "(.*)"', row):
            file, line = marker[2], int(marker[1]) - 1
        elif not file.startswith(SOURCES):
            declared.update(re.findall(r"\b(\w+) ?\(", row))
        elif not row.startswith("#"):
            for token in TOKEN.findall(row):
                if token in ")]}":
                    open_lists.pop()
                    continue
                open_lists[-1].append(node := Node(token, file, line))
                if token in "([{":
                    open_lists.append(node.inside)
    [unit] = open_lists
    declared.update(name.text for name, after in zip(unit, unit[1:]) if after.text == "(")
    return unit


def split(nodes: list[Node], separators: set[str]) -> list[list[Node]]:
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if node.text in separators:
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


def statements(block: list[Node]) -> Iterator[list[Node]]:
    """The full expressions and declarations of a block, at any depth."""
    current: list[Node] = []
    for node in block:
        first = current[0].text if current else ""
        if node.text == "{" and not current or node.text == "(" and first in HEADS:
            yield from statements(node.inside)
            current = []
        elif node.text == ";" or node.text == ":" and (first == "case" or len(current) == 1):
            yield current
            current = []
        elif node.text not in ("else", "do", "return"):
            current.append(node)
    yield current


@dataclass
class Function:
    name: Node
    body: list[Node]
    is_private: bool  # to one .c file

    @property
    def key(self) -> tuple[str, str]:
        return self.name.file, self.name.text


def definitions(unit: list[Node]) -> Iterator[Function]:
    is_static = False
    for name, parameters, body in zip(unit, unit[1:], unit[2:]):
        is_static = name.text == "static" or is_static and name.text not in ";{"
        if parameters.text == "(" and body.text == "{" and name.text.isidentifier():
            yield Function(name, body.inside, is_static and name.file.endswith(".c"))


class Program:
    def __init__(self, texts: list[str]) -> None:
        self.declared: set[str] = set()  # any other callee is a pointer
        self.functions = {each.key: each for text in texts
                          for each in definitions(parse(text, self.declared))}
        self.with_effect: set[tuple[str, str]] = set()
        self.names_with_effect: set[str] = set()
        self.findings: set[tuple[str, int, str]] = set()

    def has_effect(self, before: list[Node]) -> bool:
        """Of the call whose arguments follow these nodes."""
        callee = before[-1]
        if callee.text == "[" or len(before) > 1 and before[-2].text in (".", "->"):
            return True
        if callee.text == "(":  # a cast, unless it is (*pointer) or (condition ? one : other)
            texts = [node.text for node in callee.inside]
            return texts[:1] == ["*"] or "?" in texts
        if not callee.text.isidentifier() or callee.text.startswith("__builtin"):
            return False
        if EFFECTS.fullmatch(callee.text) or callee.text not in self.declared:
            return True
        key = callee.file, callee.text
        is_local = key in self.functions
        return key in self.with_effect if is_local else callee.text in self.names_with_effect

    def join(self, siblings: list[Node | None], are_ordered: bool) -> Node | None:
        found = [each for each in siblings if each]
        if len(found) > 1 and not are_ordered:
            self.findings.add((found[0].file, found[0].line,
                               ", ".join(each.text for each in found)))
        return found[0] if found else None

    def effect_of(self, nodes: list[Node], level: int = 0) -> Node | None:
        """A callee with an effect in this expression, if there is one."""
        if all(node.text not in "([{" for node in nodes) or nodes[0].text == "static":
            return None
        if level < len(LEVELS):
            operators, are_ordered = LEVELS[level]
            return self.join([self.effect_of(part, level + 1) for part in split(nodes, operators)],
                             are_ordered)
        return self.join([self.effect_of_brackets(nodes[:index], node)
                          for index, node in enumerate(nodes) if node.text in "([{"], False)

    def effect_of_brackets(self, before: list[Node], brackets: Node) -> Node | None:
        if before and before[-1].text in UNEVALUATED:
            return None
        is_call = brackets.text == "(" and bool(before)
        inner = self.join([self.effect_of(part) for part in split(brackets.inside, {","})],
                          are_ordered=not is_call and brackets.text != "{")
        return before[-1] if is_call and self.has_effect(before) else inner

    def search(self) -> None:
        """Effects spread to callers, until a round adds none."""
        known = -1
        while known != len(self.with_effect):
            known = len(self.with_effect)
            self.findings.clear()
            for key, function in self.functions.items():
                if any([self.effect_of(each) for each in statements(function.body)]):
                    self.with_effect.add(key)
                    if not function.is_private:
                        self.names_with_effect.add(function.name.text)


def main() -> None:
    entries = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    with ThreadPoolExecutor() as pool:
        texts = list(pool.map(preprocess, [each for each in entries if each["file"].endswith(".c")
                                           and each["file"].startswith(SOURCES)
                                           and "/src/cli/" not in each["file"]]))
    program = Program(texts)
    program.search()
    for file, line, callees in sorted(program.findings):
        print(f"{Path(file).relative_to(ROOT)}:{line}: in no fixed order: {callees}")
    sys.exit(bool(program.findings))


if __name__ == "__main__":
    main()
