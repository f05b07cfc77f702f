"""Structurizing: random graphs and wave programs on lavapipe, and the limits of nesting.

FERRY_FLOW_SEEDS=FIRST:END runs other seeds than the usual ones.
"""

import os
import re
import unittest
from collections.abc import Callable
from pathlib import Path

import device
from graphs import Graph
from shader_text import INPUT, ShaderText, as_pixel_shader
from support import drawing, harness
from waves import Program

SEEDS = range(*map(int, os.environ.get("FERRY_FLOW_SEEDS", "0:48").split(":")))
PIXEL_SEEDS = SEEDS if "FERRY_FLOW_SEEDS" in os.environ else range(100, 108)


def translate(name: str, source: str, passes: str = "sroa") -> Path:
    optimized = harness.scratch_path(f"{name}.bc")
    harness.run(harness.LLVM_TOOLS / "opt", f"-passes={passes}",
                harness.scratch_file(f"{name}.ll", source), "-o", optimized)
    return device.translate(optimized)


def early_exits(count: int) -> str:
    """`if (state == 0) goto end; state += 1; if (state == 2) goto end; ...`"""
    text = ShaderText()
    for number in range(count):
        state = text.load()
        text.branch(f"eq i32 {state}, {2 * number}", "%end", f"%next{number}")
        text.start(f"%next{number}")
        text.store(text.value(f"add i32 {state}, 1"))
    text.jump("%end")
    text.start("%end")
    text.finish("%word")
    return text.module()


def nested_loops(depth: int) -> str:
    text = ShaderText()
    for level in range(depth):
        text.jump(f"%loop{level}")
        text.start(f"%loop{level}")
    for level in reversed(range(depth)):
        text.branch(f"eq i32 %input, {level}", f"%loop{level}", f"%after{level}")
        text.start(f"%after{level}")
    text.finish("%word")
    return text.module()


class Drawn(unittest.TestCase):
    """As pixel shaders, on 4 by 2 pixels. The waves rely on one subgroup's holding them all."""

    def check_answers(self, generate: Callable[[int], Graph | Program], passes: list[str]) -> None:
        for seed in PIXEL_SEEDS:
            with self.subTest(seed=seed):
                program = generate(seed)
                pixel = drawing.llvm(as_pixel_shader(program.source()),
                                     passes=passes[seed // 4 % len(passes)])
                scene = drawing.Scene({0: device.pack(*INPUT)})
                scene.draw(drawing.cover(), pixel, (4, 2))
                self.assertEqual(device.unpack(scene.read(0)), program.answer())

    def test_graphs(self) -> None:
        self.check_answers(Graph, ["sroa", "sroa,simplifycfg"])

    def test_waves(self) -> None:
        self.check_answers(Program, ["sroa"])


class Flow(unittest.TestCase):
    def check_answers(self, generate: Callable[[int], Graph | Program], passes: list[str]) -> None:
        jobs, answers = [], []
        for seed in SEEDS:
            program = generate(seed)
            module = translate(f"seed{seed}", program.source(), passes[seed // 12 % len(passes)])
            jobs.append((module, INPUT))
            answers.append(program.answer())
        for seed, result, answer in zip(SEEDS, device.run_shaders(jobs), answers, strict=True):
            with self.subTest(seed=seed):
                self.assertEqual(result, answer)

    def test_graphs(self) -> None:
        self.check_answers(Graph, ["sroa", "sroa,simplifycfg"])

    def test_waves(self) -> None:
        self.check_answers(Program, ["sroa"])

    def test_structured_source_gains_no_branches(self) -> None:
        for seed in SEEDS:
            with self.subTest(seed=seed):
                source = Program(seed, has_waves=seed % 2 == 0, has_returns=False).source()
                text = harness.disassemble(translate(f"seed{seed}", source))
                self.assertEqual(len(re.findall("OpBranchConditional|OpSwitch", text)),
                                 len(re.findall("br i1|switch i32", source)))
                self.assertNotRegex(text, "OpVariable .* Function")

    def test_early_exits(self) -> None:
        count, words = 100, [0, 1, 47, 48, 49, 90, 99, 100]
        [result] = device.run_shaders([(translate("exits", early_exits(count)), words)])
        self.assertEqual(result, [word + min(word, count) for word in words])

    def test_early_exits_do_not_nest_without_end(self) -> None:
        module = harness.scratch_path("long.spv")  # on which spirv-val would take minutes
        harness.run(harness.FERRY, harness.scratch_file("long.ll", early_exits(1100)), "-o", module)
        open_merges: list[str] = []
        for line in harness.disassemble(module, "--raw-id").splitlines():
            if line.startswith("OpSelectionMerge"):
                open_merges.append(line.split()[1])
            elif open_merges and line == f"{open_merges[-1]} = OpLabel":
                open_merges.pop()
            self.assertLess(len(open_merges), 64)

    def test_loops_nested_too_deep(self) -> None:
        with self.assertRaisesRegex(harness.Failure, "nests more than 1023 deep"):
            device.translate(harness.scratch_file("loops.ll", nested_loops(1024)))


if __name__ == "__main__":
    unittest.main()
