"""Runs the forward target on generated LLVM IR: generate.py TARGET SEED_FOLDER SECONDS.

The modules are the random tests' kernels and shaders, llvm-stress modules, and those and the seeds
with types, numbers and operations exchanged or with others to link, each under options of its own.
The search goes on after a finding, and leaves a reduced module of each kind in findings/.
"""

import itertools
import re
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("random", "vulkan")]

import accesses  # noqa: E402
import flags  # noqa: E402
import graphs  # noqa: E402
import stress  # noqa: E402
import waves  # noqa: E402
from findings import INPUT_MARK, Case, Search  # noqa: E402
from generator.compose import Batch, generate  # noqa: E402

GENERATORS: list[Callable[[int], str]] = [
    lambda seed: Batch((generate(seed),)).module(),
    lambda seed: Batch((generate(seed),)).module(constant_input=True),
    stress.module,
    lambda seed: graphs.Graph(seed).source(),
    lambda seed: waves.Program(seed).source(),
    lambda seed: accesses.Accesses(seed).source(),
]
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
    r'(?<=triple = ")[^"]+': "x86_64-linux-gnu aarch64-linux-gnu riscv64 wasm32 amdgcn nvptx64",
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


def loosened(text: str, random: Random) -> str:
    """Each external definition gets a linkage that lets another module define it too."""
    linkages = "weak weak_odr linkonce linkonce_odr internal available_externally".split()
    start = r"(?m)^ *(?:define |@[\w.]+ = )"
    has_linkage = "|".join([*linkages, "private", "extern", "appending", "common", "hidden"])
    return re.sub(rf"{start}(?!{has_linkage})", lambda it: f"{it[0]}{random.choice(linkages)} ",
                  text)


def linked(text: str, seeds: Sequence[str], random: Random) -> str:
    """The module as bitcode, or among copies of itself and other modules, in any forms."""
    others = [loosened(random.choice([text, exchanged(text, random), random.choice(seeds)]), random)
              for _ in range(random.randint(0, 2))]
    forms = ["bitcode", "archive", "spirv", *["text"] * len(others)]
    return "".join(f"{INPUT_MARK}{random.choice(forms)}\n{part}\n"
                   for part in random.sample([text, *others], len(others) + 1))


def cases(number: int, seeds: Sequence[str]) -> list[Case]:
    random = Random(number)
    generated = GENERATORS[number % len(GENERATORS)](number)
    modules = [generated, *random.choices(seeds, k=VARIANTS)]
    for text in [generated] * VARIANTS + random.choices(seeds, k=4 * VARIANTS):
        for _ in range(random.randint(1, 3)):
            text = exchanged(text, random)
        modules.append(text)
    modules += [linked(text, seeds, random) for text in random.sample(modules, 2 * VARIANTS)]
    return [Case(tuple(flags.draw(module, random)), module) for module in modules]


def main(target: Path, folder: Path, seconds: int) -> None:
    seeds = [file.read_text(errors="replace") for file in sorted(folder.iterdir())]
    search, start = Search(target, Path("findings").absolute()), time.monotonic()
    shutil.rmtree(search.folder, ignore_errors=True)
    for first in itertools.count(Random().randrange(1 << 30), ROUND):
        search.run([case for number in range(first, first + ROUND)
                    for case in cases(number, seeds)])
        elapsed = time.monotonic() - start
        print(f"{elapsed:.0f} s:", *(f"{count} {name}," for name, count in search.totals.items()),
              f"{search.counts.total()} findings of {len(search.counts)} kinds", flush=True)
        if not search.totals["translated"]:
            sys.exit("no module was translated")
        if elapsed >= seconds:
            sys.exit(search.finish() or 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
