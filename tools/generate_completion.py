#!/usr/bin/env python3
"""Writes completion for bash and zsh from the command's help.

generate_completion.py FERRY GRAMMAR_FOLDER OUTPUT_FOLDER
"""
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from generate_grammar import read_grammar

OPTION = re.compile(r"^  (-[\w-]+)(?:[= ](\S.*?))?(?:\n +|  +)(.+)$", re.MULTILINE)
EXTENSIONS = "--spirv-ext"

# Bash breaks words at "=", and replaces only the part after it.
BASH = """\
_ferry() {
  local word=$2 option=$3 choices
  [[ $word == = ]] && word=
  [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
  case $option in
%(cases)s
  *) [[ $word == -* ]] && choices=%(names)s ;;
  esac
  local last=${word##*,}
  mapfile -t COMPREPLY < <(compgen -P "${word%%"$last"}" -W "$choices" -- "$last")
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}
complete -o default -F _ferry ferry
"""


@dataclass(frozen=True)
class Option:
    name: str
    value: str  # the form of the value; empty for a switch
    help: str
    choices: list[str]

    def spelling(self) -> str:
        return self.name + ("=" if self.value and self.name.startswith("--") else "")


def signed_extensions(grammar: Path) -> list[str]:
    names = ["all", *read_grammar(grammar)["extensions"]]
    return [sign + name for sign in "+-" for name in names]


def read_options(ferry: str, grammar: Path) -> list[Option]:
    text = subprocess.run([ferry, "--help"], capture_output=True, text=True, check=True).stdout
    options = []
    for name, value, description in OPTION.findall(text):
        choices = value.split("|") if "|" in value else []
        if name == EXTENSIONS:
            choices = signed_extensions(grammar)
        if not value.startswith("to "):  # a range, of flags that change nothing
            options.append(Option(name, value, description, choices))
    return options


def for_bash(options: list[Option]) -> str:
    cases = [f"  {option.name}) choices={shlex.quote(' '.join(option.choices))} ;;"
             for option in options if option.choices]
    names = shlex.quote(" ".join(option.spelling() for option in options))
    return BASH % {"cases": "\n".join(cases), "names": names}


def zsh_action(option: Option) -> str:
    if option.name == EXTENSIONS:
        return f"_sequence compadd - {' '.join(option.choices)}"
    if option.choices:
        return f"({' '.join(option.choices)})"
    return {"FILE": "_files", "FOLDER": "_files -/"}.get(option.value, " ")


def zsh_specification(option: Option) -> str:
    description = re.sub(r"([][:])", r"\\\1", option.help)
    value = f":value:{zsh_action(option)}" if option.value else ""
    return shlex.quote(f"*{option.spelling()}[{description}]{value}")


def for_zsh(options: list[Option]) -> str:
    words = ["_arguments -S", *map(zsh_specification, options), "'*:input:_files'"]
    return "#compdef ferry\n" + " \\\n  ".join(words) + "\n"


def main() -> None:
    ferry, grammar, output = sys.argv[1:]
    options = read_options(ferry, Path(grammar))
    Path(output, "completion.bash").write_text(for_bash(options))
    Path(output, "completion.zsh").write_text(for_zsh(options))


if __name__ == "__main__":
    main()
