"""Runs the forward target on modules, and sorts what goes wrong into kinds."""

import hashlib
import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from support import harness

_DRAFTS = json.loads((harness.ROOT / "src/spirv/extra.grammar.json").read_text())


def _draft_values(kind: str) -> str:
    """A pattern for the numbers that only draft extensions give to operands of this kind."""
    return "|".join(str(int(str(it["value"]), 0)) for each in _DRAFTS["operand_kinds"]
                    if each["kind"] == kind for it in each["enumerants"])


# What SPIRV-Tools 2026.4 refuses wrongly, or can't know: its complaint, and what the flags or the
# module must then contain. It stops at its first complaint, so one of these can hide a finding.
EXCUSES = [
    # The decorations are for one width each, which it overlooks.
    (r"decorated with Function(Rounding|Denorm|FloatingPoint)ModeINTEL multiple times",
     r'"VCFloatControl"'),
    # Its grammar lacks the two operands of FuseLoopsInFunctionINTEL, and ArgumentAttributeINTEL.
    (r"OpDecorate .* no more operands after 3 words, but stated word count is 5", r"!loop_fuse"),
    (r"Invalid decoration operand: 6409$", r"\+(all|SPV_INTEL_function_pointers)"),
    # The capability VectorAnyINTEL allows any number.
    (r"Illegal number of components \(\d+\) for TypeVector",
     r'\+SPV_INTEL_vector_compute|\+all .*-SPV_EXT_long_vector|"VCFunction"'),
    # A departure that Intel's readers need, made only where their extension is named.
    (r"Result Type of OpCooperativeMatrixLengthKHR", r"\+SPV_INTEL_joint_matrix"),
    # Its grammar lacks the draft extensions.
    (rf"Invalid capability operand: ({_draft_values('Capability')})$", r"--spirv-ext=\+"),
    (rf"accumulate operands .* component ({_draft_values('MatrixMultiplyAccumulateOperands')})$",
     r"MatrixMultiplyAccumulateINTEL"),
    (rf"cooperative matrix operands .* component ({_draft_values('CooperativeMatrixOperands')})$",
     r"CooperativeMatrix"),
    # It judges the 200 set by the rules of the 100 set.
    (r"DebugTypeArray: Component Count must be|DebugInlinedAt: expected operand Scope",
     r"=nonsemantic-shader-200"),
    # The option asks for operations that only the 200 set defines.
    (r"Invalid OpenCL.DebugInfo.100 debug operation operand", r"--spirv-allow-extra-diexpressions"),
    # OpenCL's environment allows it, under cl_khr_mipmap_image and cl_khr_mipmap_image_writes.
    (r"valid: Image Operand Lod can only be used with .* OpImage(Read|Write) ",
     r"write_image|__spirv_Image(Read|Write)"),
    # It knows of no place in a module for these.
    (r"Op\w+ContinuedINTEL", r"\+SPV_INTEL_long_composites"),
    (r"OpTypeAvc\w+INTEL|OpTypeVmeImageINTEL", r"(?i)avc"),
]

IN_LLVM_READER = re.compile(
    r" in (accessor_parse_text|accessor_verify_module|LLVMStripModuleDebugInfo) .* in input_open "
    r"| in write_as_bitcode ", re.DOTALL)
INPUT_MARK = "; input: "
FUNCTIONS, LINES = r"(?m)^(?= *define )|(?<=\n}\n)", r"(?<=\n)"
MOST_PARTS, SECONDS_TO_REDUCE = 500, 5


@dataclass(frozen=True)
class Case:
    flags: tuple[str, ...]
    module: str

    def text(self) -> str:
        """As forward.c takes it."""
        return f"; flags: {' '.join(self.flags)}\n{self.module}"

    def with_flags(self, flags: Sequence[str]) -> "Case":
        return Case(tuple(flags), self.module)

    def with_pieces(self, pieces: Sequence[str]) -> "Case":
        return Case(self.flags, "".join(pieces))


Join = Callable[[Sequence[str]], Case]


@dataclass(frozen=True)
class Finding:
    case: Case
    kind: str
    report: str


def is_excused(complaint: str, case: Case) -> bool:
    return any(re.search(pattern, complaint) and re.search(cause, case.text())
               for pattern, cause in EXCUSES)


def kind_of_complaint(complaint: str) -> str:
    """The validator's sentence and the opcode, without the module's own names and numbers."""
    complaint = re.sub(r"^the SPIR-V is not valid( for Vulkan)?: ", "", complaint)
    complaint = re.sub(r"""(?<!\w)'[^']*'|"[^"]*"|\d*\[%\w+\]|%\w+|\b\d+\b""", "_", complaint)
    return re.sub(r"(?: _ =)? (Op\w+) _.*| _ = (Op\w+).*", r" (\1\2)", complaint)


def kind_of_crash(report: str) -> str:
    """What stopped the target, and the innermost functions that are named as Ferry's are."""
    what = re.search(r"broken promise: .*|runtime error: [a-z -]*|(?<=ERROR: )\w+: [a-zA-Z -]*",
                     report)
    where = re.findall(r"#\d+ \w+ in ([a-z]+_[a-z_]+) ", report)[:2]
    return " in ".join([what[0].strip() if what else "a crash", *where])


def crashes_llvm(file: Path, report: str) -> bool:
    """A stack overflow may leave no trace, and stray memory may spare llvm-as, so either tells."""
    try:
        statuses = [subprocess.run([harness.LLVM_AS, "--disable-output"], input=part.encode(),
                                   capture_output=True, timeout=10, check=False).returncode
                    for part in re.split(f"(?={INPUT_MARK})", file.read_text())]
    except subprocess.TimeoutExpired:
        return True
    return min(statuses) < 0 or bool(IN_LLVM_READER.search(report.partition("\n\n")[0]))


class Search:
    """Keeps one module of each kind of finding in a folder."""

    def __init__(self, target: Path, folder: Path) -> None:
        self.target, self.folder = target, folder
        self.totals: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.shortest: dict[str, Finding] = {}

    def _reports(self, files: list[Path]) -> Iterator[tuple[str, bool]]:
        """For each file, what the target said and whether it died. That costs a new process."""
        while files:
            done = subprocess.run(
                [self.target, "-timeout=30", "-exact_artifact_path=/dev/null", *files],
                stderr=subprocess.PIPE, text=True, errors="replace", check=False)
            reports = re.split(r"(?m)^Running: .*\n", done.stderr)[1:]
            if not reports:
                raise harness.Failure(done.stderr)
            yield from ((report, False) for report in reports[:-1])
            yield reports[-1], done.returncode != 0
            files = files[len(reports):]

    def _findings(self, cases: Sequence[Case], totals: Counter[str]) -> Iterator[Finding]:
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{index}.ll") for index in range(len(cases))]
            for file, case in zip(files, cases):
                file.write_text(case.text())
            for file, case, (report, died) in zip(files, cases, self._reports(files)):
                complaint = "".join(re.findall(r"(?m)^invalid: (.*)", report)[:1])
                totals["modules"] += 1
                totals["translated"] += bool(re.search(r"(?m)^translated$", report))
                if died and crashes_llvm(file, report):
                    totals["crash LLVM's reader"] += 1
                elif died:
                    yield Finding(case, kind_of_crash(report), report)
                elif complaint and is_excused(complaint, case):
                    totals["excused"] += 1
                elif complaint:
                    yield Finding(case, kind_of_complaint(complaint), complaint)

    def _smaller(self, finding: Finding, parts: Sequence[str], join: Join) -> Finding:
        """Tries without each part, and then without as many as it can of those that could go."""
        def alike(drops: list[set[int]]) -> list[tuple[set[int], Finding]]:
            cases = {join([part for i, part in enumerate(parts) if i not in drop]): drop
                     for drop in drops}
            return [(cases[found.case], found) for found in self._findings([*cases], Counter())
                    if found.kind == finding.kind]

        spare = [drop for drop, _ in alike([{i} for i in reversed(range(len(parts)))])]
        together = alike([set().union(*spare[:count + 1]) for count in range(len(spare))])
        return min([finding, *(found for _, found in together)], key=lambda it: len(it.case.text()))

    def _reduced(self, finding: Finding) -> Finding:
        """Drops flags, functions and lines for as long as the kind stays."""
        deadline, before = time.monotonic() + SECONDS_TO_REDUCE, None
        while finding != before and time.monotonic() < deadline:
            before = finding
            finding = self._smaller(finding, finding.case.flags, finding.case.with_flags)
            for pattern in (FUNCTIONS, LINES):
                parts = re.split(pattern, finding.case.module)
                if len(parts) <= MOST_PARTS:
                    finding = self._smaller(finding, parts, finding.case.with_pieces)
        return finding

    def path(self, kind: str) -> Path:
        return self.folder / f"{hashlib.sha1(kind.encode()).hexdigest()[:8]}.ll"

    def _write(self, finding: Finding) -> None:
        self.folder.mkdir(exist_ok=True)
        comment = "".join(f"; {line}\n" for line in finding.report.splitlines())
        self.path(finding.kind).write_text(
            finding.case.with_pieces([comment, finding.case.module]).text())

    def run(self, cases: Sequence[Case]) -> None:
        for finding in self._findings(cases, self.totals):
            known = self.shortest.get(finding.kind)
            self.counts[finding.kind] += 1
            if not known:
                print(f"{self.path(finding.kind)}: {finding.kind}", flush=True)
            if not known or len(finding.case.module) < len(known.case.module):
                self.shortest[finding.kind] = finding
                self._write(finding)

    def finish(self) -> str:
        """Reduces the modules. Returns a line for each kind, the most frequent first."""
        for finding in self.shortest.values():
            self._write(self._reduced(finding))
        return "\n".join(f"{count:6} {self.path(kind)}: {kind}"
                         for kind, count in self.counts.most_common())
