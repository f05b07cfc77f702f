"""Compute shaders: small ones from HLSL, and generated functions of any number of blocks."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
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


def assembled(text: Path) -> Path:
    subprocess.run(["llvm-as-22", text], check=True)
    return text.with_suffix(".bc")


def compiled(source: Path, folder: Path) -> Path:
    text = folder / f"{source.stem}.ll"
    subprocess.run([*CLANG, "-Fo", text, source], check=True)
    return assembled(text)


def generated(shape: str, blocks: int, folder: Path) -> Path:
    count = blocks // BLOCKS_IN_A_PIECE
    pieces = "\n".join(f"b{n}: " + PIECES[shape].format(n=n, next=n + 1) for n in range(count))
    text = folder / f"generated{blocks}.ll"
    text.write_text(f"""target triple = "spirv1.6-unknown-vulkan1.3-compute"
        define void @main() "hlsl.numthreads"="8,1,1" "hlsl.shader"="compute" {{
          %lane = call i32 @llvm.spv.flattened.thread.id.in.group()
          %buffer = call {BUFFER} @llvm.spv.resource.handlefrombinding(
            i32 0, i32 0, i32 1, i32 0, ptr null)
          %word = call ptr addrspace(11) @llvm.spv.resource.getpointer({BUFFER} %buffer, i32 %lane)
          br label %b0
        {pieces}
        b{count}: br label %end
        end: store i32 0, ptr addrspace(11) %word
          ret void
        }}""")
    return assembled(text)
