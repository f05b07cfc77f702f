"""Shaders: small ones from HLSL, and generated functions of any number of blocks."""

import functools
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from inputs.cache import assembled
from places import ROOT

# Each with clang's profile, and a lane that differs between invocations.
STAGES = {"compute": ("cs_6_5", "call i32 @llvm.spv.flattened.thread.id.in.group()"),
          "vertex": ("vs_6_5", "load i32, ptr addrspace(7) @input"),
          "pixel": ("ps_6_5", "load i32, ptr addrspace(7) @input")}

# Debian's clang comes without hlsl.h.
CLANG = ("clang-22 --driver-mode=dxc -spirv -fspv-target-env=vulkan1.3 -hlsl-no-stdinc "
         "-O3 -Xclang -emit-llvm").split()
BUFFER = 'target("spirv.VulkanBuffer", [0 x i32], 12, 1)'
STAGE_INPUT = """@input = external hidden thread_local addrspace(7) externally_initialized
    constant i32, !spirv.Decorations !{!{i32 30, i32 0}}"""  # at location 0

# Each piece runs from the label b{n} to b{next}, and is five blocks.
STEP = """
  %x{n} = load i32, ptr addrspace(11) %word
  %y{n} = add i32 %x{n}, {n}
  store i32 %y{n}, ptr addrspace(11) %word
  %c{n} = icmp ult i32 %y{n}, 77
  %d{n} = icmp eq i32 %y{n}, %lane
"""
PIECES = {
    "branches": STEP + """br i1 %c{n}, label %p{n}, label %q{n}
        p{n}: br i1 %d{n}, label %r{n}, label %s{n}
        q{n}: br label %b{next}
        r{n}: br label %s{n}
        s{n}: br label %b{next}""",
    "loops": "br label %p{n}\np{n}:" + STEP + """br i1 %c{n}, label %q{n}, label %r{n}
        q{n}: br i1 %d{n}, label %b{next}, label %s{n}
        r{n}: br label %s{n}
        s{n}: br label %p{n}""",
    "early exits": STEP + """br i1 %c{n}, label %p{n}, label %q{n}
        p{n}: br label %end
        q{n}: br i1 %d{n}, label %r{n}, label %s{n}
        r{n}: br label %end
        s{n}: br label %b{next}""",
    "irreducible": STEP + """br i1 %c{n}, label %p{n}, label %q{n}
        p{n}: br i1 %d{n}, label %r{n}, label %b{next}
        q{n}: br i1 %d{n}, label %b{next}, label %s{n}
        r{n}: br label %q{n}
        s{n}: br label %p{n}""",
}
BLOCKS_IN_A_PIECE = 5


def compiled(stage: str) -> list[Path]:
    def from_hlsl(source: Path) -> Path:
        text = subprocess.check_output([*CLANG, "-T", STAGES[stage][0], "-Fo", "-", source.name],
                                       cwd=source.parent, text=True)
        return assembled(f"shaders/{source.stem}", text, llvm=22)
    examples = [ROOT / "examples/histogram.hlsl"] if stage == "compute" else []
    return [*map(from_hlsl, examples + sorted((ROOT / "bench/shaders" / stage).glob("*.hlsl")))]


def _shader(name: str, body: str, stage: str = "compute", beside: str = "") -> Path:
    threads = '"hlsl.numthreads"="8,1,1"' if stage == "compute" else ""
    return assembled(f"shaders/{name}", f"""target triple = "spirv1.6-unknown-vulkan1.3-{stage}"
        @name = private constant [6 x i8] c"words\\00"
        {"" if stage == "compute" else STAGE_INPUT}
        {beside}
        define void @main() {threads} "hlsl.shader"="{stage}" {{
          %lane = {STAGES[stage][1]}
          %buffer = call {BUFFER} @llvm.spv.resource.handlefrombinding(
            i32 0, i32 0, i32 1, i32 0, ptr @name)
          %word = call ptr addrspace(11) @llvm.spv.resource.getpointer({BUFFER} %buffer, i32 %lane)
          {body}
          store i32 0, ptr addrspace(11) %word
          ret void
        }}""", llvm=22)


def chained(pieces: Sequence[str], blocks: int) -> str:
    """The pieces in turns, from the end of one block to the start of another."""
    count = blocks // BLOCKS_IN_A_PIECE
    return "\n".join([
        "br label %b0",
        *(f"b{n}: " + pieces[n % len(pieces)].format(n=n, next=n + 1) for n in range(count)),
        f"b{count}: br label %end", "end:"])


def variables(count: int) -> str:
    """Each needs a phi of its own, and all are declared in the first block."""
    piece = """store i32 0, ptr %a{n}
        %c{n} = icmp eq i32 %lane, {n}
        br i1 %c{n}, label %p{n}, label %q{n}
        p{n}: store i32 %lane, ptr %a{n}
        br label %q{n}
        q{n}: %v{n} = load i32, ptr %a{n}
        store volatile i32 %v{n}, ptr addrspace(11) %word
        br label %b{next}"""
    return "\n".join([*(f"%a{n} = alloca i32" for n in range(count)),
                      chained([piece], count * BLOCKS_IN_A_PIECE)])


# Inlining this cuts its caller's block in two.
HELPER = """define internal void @raise(ptr addrspace(11) %word, i32 %least) {
    %old = load i32, ptr addrspace(11) %word
    %is_low = icmp ult i32 %old, %least
    br i1 %is_low, label %low, label %done
    low: store i32 %least, ptr addrspace(11) %word
    br label %done
    done: ret void }"""


def calls(count: int) -> str:
    return "\n".join(f"call void @raise(ptr addrspace(11) %word, i32 {n})" for n in range(count))


# At one size, the shapes have about as many blocks as each other.
SHAPES: dict[str, Callable[[int], str]] = {
    **{name: functools.partial(chained, [piece]) for name, piece in PIECES.items()},
    "many variables": lambda size: variables(size // 3),
    "inlined calls": lambda size: calls(size // 3),
}


def generated(shape: str, blocks: int, stage: str = "compute") -> Path:
    body = SHAPES[shape](blocks)
    return _shader(f"{shape.replace(' ', '-')}.{blocks}", body, stage,
                   HELPER if "@raise" in body else "")


def straight(steps: int, stage: str) -> Path:
    """One block. llc's time grows so fast with the blocks that a large shader can't have many."""
    return _shader(f"straight.{steps}", "".join(STEP.format(n=n) for n in range(steps)), stage)
