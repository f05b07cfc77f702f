"""Writes LLVMSPIRVExtensions.inc: EXT(NAME) for each extension that --spirv-ext knows.

Usage: generate_extension_list.py GRAMMAR_FOLDER OUTPUT_FILE
"""

import sys
from pathlib import Path

from generate_grammar import read_grammar


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    output.write_text("// Generated from the SPIR-V grammar. Define EXT before each inclusion.\n"
                      + "".join(f"EXT({name})\n" for name in read_grammar(folder)["extensions"]))


if __name__ == "__main__":
    main()
