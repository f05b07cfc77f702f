"""Kernels that grow in one way each, to any size."""

from collections.abc import Callable, Iterable
from pathlib import Path

from inputs import shaders
from inputs.cache import assembled

POINTER = "ptr addrspace(1)"


def kernel(body: Iterable[str], beside: Iterable[str] = (), attachment: str = "") -> str:
    return "\n".join([
        'target triple = "spir64-unknown-unknown"', *beside,
        f"define spir_kernel void @test({POINTER} %out, {POINTER} %in) {attachment} {{",
        *body, "ret void }"])


def arithmetic(kind: str, count: int) -> str:
    """One block, in which each value is still needed long after it is made."""
    operations = ("mul", "add", "xor")
    return kernel([f"%v0 = load {kind}, {POINTER} %in",
                   *(f"%v{n + 1} = {operations[n % 3]} {kind} %v{n}, %v{n // 2}"
                     for n in range(count)),
                   f"store {kind} %v{count}, {POINTER} %out"])


def blocks(count: int) -> str:
    """The shaders' kinds of control flow, in turns."""
    pieces = [piece.replace("ptr addrspace(11) %word", f"{POINTER} %out")
              for piece in shaders.PIECES.values()]
    return kernel([f"%lane = load i32, {POINTER} %in", shaders.chained(pieces, count)])


def calls(depth: int) -> str:
    """Only the innermost function shows what the pointer points to."""
    bodies = [f"store float 1.0, {POINTER} %out",
              *(f"call spir_func void @f{n}({POINTER} %out)" for n in range(depth))]
    return kernel(bodies[-1:],
                  (f"define internal spir_func void @f{n}({POINTER} %out) {{ {body} ret void }}"
                   for n, body in enumerate(bodies[:-1])))


def traps(count: int) -> str:
    """After each call, the kernel may have to end."""
    return kernel([f"%fails = load i1, {POINTER} %in",
                   *(f"call spir_func void @f{n}(i1 %fails) store volatile i32 {n}, {POINTER} %out"
                     for n in range(count))],
                  (f"""define internal spir_func void @f{n}(i1 %fails) {{
                       br i1 %fails, label %trap, label %done
                       trap: call void @llvm.trap() unreachable
                       done: ret void }}""" for n in range(count)))


def inlined_calls(count: int) -> str:
    text = kernel([shaders.calls(count)], [shaders.HELPER])
    return text.replace("ptr addrspace(11) %word", f"{POINTER} %out")


def globals_and_types(count: int) -> str:
    """Each has a type of its own, but none more bytes than another."""
    return kernel((f"store i32 {n}, {POINTER} @g{n}" for n in range(count)),
                  (f"%t{n} = type {{i32, i8}}\n@g{n} = addrspace(1) global %t{n} zeroinitializer"
                   for n in range(count)))


DEBUG_UNIT = """!llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!1}
    !0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2, emissionKind: FullDebug)
    !1 = !{i32 2, !"Debug Info Version", i32 3}
    !2 = !DIFile(filename: "grown.cl", directory: "/")
    !3 = distinct !DISubprogram(name: "test", scope: !2, file: !2, line: 1, unit: !0,
      type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition)
    !4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)"""
DEBUG_NODES = """!{n}1 = distinct !DILexicalBlock(scope: !3, file: !2, line: {n})
    !{n}2 = !DIDerivedType(tag: DW_TAG_typedef, name: "t{n}", file: !2, line: {n}, baseType: !4)
    !{n}3 = !DILocalVariable(name: "v{n}", scope: !{n}1, file: !2, line: {n}, type: !{n}2)
    !{n}4 = !DILocation(line: {n}, column: 1, scope: !{n}1)"""
DEBUG_CODE = """%v{n} = add i32 %v{previous}, %v0, !dbg !{n}4
    #dbg_value(i32 %v{n}, !{n}3, !DIExpression(), !{n}4)"""


def debug_information(count: int) -> str:
    """Each value has a line, a scope, a variable and a type of its own."""
    numbers = range(1, count + 1)
    return kernel([f"%v0 = load i32, {POINTER} %in",
                   *(DEBUG_CODE.format(n=n, previous=n - 1) for n in numbers),
                   f"store i32 %v{count}, {POINTER} %out"],
                  [DEBUG_UNIT, *(DEBUG_NODES.format(n=n) for n in numbers)], "!dbg !3")


# At one size, the shapes take about as long as each other.
SHAPES: dict[str, Callable[[int], str]] = {
    "one long block": lambda size: arithmetic("i32", 4 * size),
    "many blocks": blocks,
    "deep calls": calls,
    "functions that trap": lambda size: traps(size // 4),
    "calls in one block": lambda size: inlined_calls(size // 4),
    "globals and types": globals_and_types,
    "wide integers": lambda size: arithmetic("i128", size // 2),
    "debug information": lambda size: debug_information(size // 2),
}


def generated(shape: str, size: int) -> Path:
    return assembled(f"shapes/{shape.replace(' ', '-')}.{size}", SHAPES[shape](size))
