"""Compute shaders: small ones from HLSL, and generated functions of any number of blocks."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from inputs.cache import assembled
from places import ROOT

SOURCES = [ROOT / "examples/histogram.hlsl", *sorted((ROOT / "bench/shaders").glob("*.hlsl"))]

# Debian's clang comes without hlsl.h.
CLANG = ("clang-22 --driver-mode=dxc -spirv -fspv-target-env=vulkan1.3 -T cs_6_5 -hlsl-no-stdinc "
         "-O3 -Xclang -emit-llvm").split()
BUFFER = 'target("spirv.VulkanBuffer", [0 x i32], 12, 1)'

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


def compiled(source: Path) -> Path:
    text = subprocess.check_output([*CLANG, "-Fo", "-", source.name], cwd=source.parent, text=True)
    return assembled(f"shaders/{source.stem}", text, llvm=22)


def _shader(name: str, body: str) -> Path:
    return assembled(f"shaders/{name}", f"""target triple = "spirv1.6-unknown-vulkan1.3-compute"
        @name = private constant [6 x i8] c"words\\00"
        define void @main() "hlsl.numthreads"="8,1,1" "hlsl.shader"="compute" {{
          %lane = call i32 @llvm.spv.flattened.thread.id.in.group()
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


def generated(shape: str, blocks: int) -> Path:
    return _shader(f"{shape.replace(' ', '-')}.{blocks}", chained([PIECES[shape]], blocks))


def straight(steps: int) -> Path:
    """One block. llc's time grows so fast with the blocks that a large shader can't have many."""
    return _shader(f"straight.{steps}", "".join(STEP.format(n=n) for n in range(steps)))
