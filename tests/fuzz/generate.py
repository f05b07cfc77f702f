"""Runs the forward target on generated LLVM IR: generate.py TARGET SEED_FOLDER SECONDS.

The modules are the random tests' kernels and shaders, llvm-stress modules, and those and the seeds
with types, numbers and operations exchanged. A module that fails is left as finding.ll.
"""

import itertools
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("random", "vulkan")]

import accesses  # noqa: E402
import graphs  # noqa: E402
import stress  # noqa: E402
import waves  # noqa: E402
from generator.compose import Batch, generate  # noqa: E402
from support import harness  # noqa: E402

GENERATORS: list[Callable[[int], str]] = [
    lambda seed: Batch((generate(seed),)).module(),
    lambda seed: Batch((generate(seed),)).module(constant_input=True),
    stress.module,
    lambda seed: graphs.Graph(seed).source(),
    lambda seed: waves.Program(seed).source(),
    lambda seed: accesses.Accesses(seed).source(),
]
IN_LLVM_READER = re.compile(
    r" in (accessor_parse_text|accessor_verify_module|LLVMStripModuleDebugInfo) .* in input_open ",
    re.DOTALL)
ROUND = 60
VARIANTS = 6

# A word of one of these patterns can mostly stand where another did.
EXCHANGES = {
    r"(?<![%@.\w])i\d+\b": "i1 i3 i8 i16 i24 i32 i64 i65 i128 i200",
    r"\b(half|bfloat|float|double)\b": "half bfloat float double",
    r"(?<=<)\d+(?= x)": "1 2 3 4 5 8 16 17 32",
    r"(?<=\[)\d+(?= x)": "0 1 2 3 17 300",
    r"(?<=addrspace\()\d+": "0 1 2 3 4 5 7 9 10 11 12 13",
    r"(?<=align )\d+": "1 2 4 8 64",
    r"(?<=\d )-?\d+(?=[,)}\]>\n])|(?<=: )\d+":
        "0 1 2 3 4 5 7 16 17 33 255 256 65536 2147483647 4294967295 -1",
    r"\b(add|sub|mul|udiv|sdiv|urem|srem|shl|lshr|ashr|and|or|xor)(?= [i<])":
        "add sub mul udiv sdiv urem srem shl lshr ashr and or xor",
    r"\b(undef|poison|zeroinitializer|null)\b": "undef poison zeroinitializer",
    r"\b(spir_func|spir_kernel)\b": "spir_func spir_kernel",
    r"\bspirv?(32|64)\b": "spir spir64 spirv32 spirv64",
    r"(?<=[ (])%[\w.]+(?=[,)\n])": "undef poison zeroinitializer",
}

# So can other words of the module. LLVM's parser leaves a pointer to an intrinsic dangling.
BORROWED = (r"(?<=[ {])!\d+", r"(?<=[ (])%[\w.]+(?=[,)\n])", r'!"[^"]*"', r"@(?!llvm)[\w.]+")


def exchanged(text: str, random: Random) -> str:
    """One word, at one place or everywhere, becomes another of its kind."""
    pattern = random.choice([*EXCHANGES, *BORROWED])
    found = list(re.finditer(pattern, text))
    if not found:
        return text
    old = random.choice(found)
    borrows = pattern in BORROWED and (pattern not in EXCHANGES or random.random() < 0.5)
    new = random.choice(found)[0] if borrows else random.choice(EXCHANGES[pattern].split())
    if borrows or old[0].startswith("%") or random.random() < 0.3:
        return text[:old.start()] + new + text[old.end():]
    return re.sub(pattern, lambda each: new if each[0] == old[0] else each[0], text)


def modules(number: int, seeds: Sequence[str]) -> list[str]:
    random = Random(number)
    generated = GENERATORS[number % len(GENERATORS)](number)
    result = [generated]
    for text in [generated] * VARIANTS + random.choices(seeds, k=4 * VARIANTS):
        for _ in range(random.randint(1, 3)):
            text = exchanged(text, random)
        result.append(text)
    return result


def crashes_llvm(file: str, report: str) -> bool:
    """A stack overflow may leave no trace, and stray memory may spare llvm-as, so either tells."""
    alone = subprocess.run([harness.LLVM_AS, "--disable-output", file], capture_output=True,
                           check=False)
    return alone.returncode < 0 or bool(IN_LLVM_READER.search(report.partition("\n\n")[0]))


def run_files(target: Path, files: list[Path]) -> None:
    """Some variants are malformed in ways that crash LLVM's reader, which is no finding."""
    while files:
        done = subprocess.run([target, "-timeout=60", "-exact_artifact_path=/dev/null", *files],
                              stderr=subprocess.PIPE, text=True, errors="replace", check=False)
        if not done.returncode:
            return
        culprit, _, report = done.stderr.rpartition("Running: ")[2].partition("\n")
        if not crashes_llvm(culprit, report):
            finding = shutil.copy(culprit, Path("finding.ll").absolute())
            sys.exit(f"{report}\nThe input is {finding}")
        print("skipped a module that crashes LLVM's reader")
        files = files[files.index(Path(culprit)) + 1:]


def run_round(target: Path, first: int, seeds: Sequence[str]) -> int:
    """Returns how many modules it ran, or ends the program."""
    texts = {text for number in range(first, first + ROUND) for text in modules(number, seeds)}
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.ll") for index in range(len(texts))]
        for file, text in zip(files, sorted(texts)):
            file.write_text(text)
        run_files(target, files)
    return len(texts)


def main(target: Path, folder: Path, seconds: int) -> None:
    seeds = [file.read_text(errors="replace") for file in sorted(folder.iterdir())]
    start, count = time.monotonic(), 0
    for first in itertools.count(Random().randrange(1 << 30), ROUND):
        count += run_round(target, first, seeds)
        elapsed = time.monotonic() - start
        print(f"{count} modules in {elapsed:.0f} s", flush=True)
        if elapsed >= seconds:
            return


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
