"""Tables, switches and phis that are too long for one SPIR-V instruction.

Each is LLVM IR that turns `%input` into `%result`, for a kernel or a shader.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class LongCode:
    declarations: str
    body: str
    inputs: list[int]
    result: Callable[[int], int]


def table(space: int, count: int = 70000) -> LongCode:
    elements = ", ".join(f"i32 {i * 7 % 251}" for i in range(count))
    pointer = f"ptr addrspace({space})"
    return LongCode(f"@table = internal addrspace({space}) constant [{count} x i32] [{elements}]",
                    f"""%element = getelementptr i32, {pointer} @table, i32 %input
                    %result = load i32, {pointer} %element""",
                    [0, 1, 4095, 4096, 65532, 65535, 65536, count - 1], lambda i: i * 7 % 251)


def switch(count: int) -> LongCode:
    """Every case but a few goes straight to the phi, which so has an input for each."""
    special = [0, 16382, 16383, 16384, count - 1]
    cases = " ".join(f"i32 {3 * i}, label %{f'case{i}' if i in special else 'end'}"
                     for i in range(count))
    blocks = "".join(f"case{i}: br label %end\n" for i in special)
    inputs = ", ".join(f"[{i + 10}, %case{i}]" if i in special else "[1, %choice]"
                       for i in range(count))
    return LongCode("", f"""br label %choice
                    choice: switch i32 %input, label %other [{cases}]
                    {blocks}other: br label %end
                    end: %result = phi i32 {inputs}, [2, %other]""",
                    [*(3 * i for i in special), 3, 4, 3 * (count - 2)],
                    lambda i: 2 if i % 3 else i // 3 + 10 if i // 3 in special else 1)


def phi(count: int = 32800) -> LongCode:
    """Each of its inputs has a block of its own."""
    cases = " ".join(f"i32 {i}, label %case{i}" for i in range(1, count))
    blocks = "".join(f"case{i}: br label %end\n" for i in range(count))
    inputs = ", ".join(f"[{i % 5}, %case{i}]" for i in range(count))
    return LongCode("", f"""switch i32 %input, label %case0 [{cases}]
                    {blocks}end: %result = phi i32 {inputs}""",
                    [0, 1, 16383, 16384, 32766, 32767, count - 1, count],
                    lambda i: i % 5 * (i < count))
