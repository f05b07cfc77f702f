"""The text format .spt, to and from both LLVM IR and binary SPIR-V."""

import contest
from inputs import cache, modules, programs
from report import Report
from routes import FORWARD_TEXT, REVERSE_TEXT, TO_BINARY, TO_TEXT
from settings import Settings


def run(settings: Settings, report: Report) -> None:
    chosen = programs.darktable()[1::3] + programs.hashcat(programs.HASHCAT_KERNELS[:1])
    bitcode = modules.compiled(chosen, settings)
    binary = modules.converted(bitcode, cache.translated)
    text = modules.converted(binary, cache.as_text)
    for route, groups in ((FORWARD_TEXT, bitcode), (REVERSE_TEXT, text),
                          (TO_TEXT, binary), (TO_BINARY, text)):
        contest.hold("Text", route, groups, settings, report)
