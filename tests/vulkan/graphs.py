"""Seeded shaders with arbitrary control flow, in which each invocation hashes the path it takes."""

import random
from dataclasses import dataclass

from shader_text import INPUT, WORD_POINTER, ShaderText

FUEL = 12  # how many jumps backwards an invocation may take
MULTIPLIER = 1664525


@dataclass(frozen=True)
class Block:
    addend: int  # 0 in a block that computes nothing
    lender: int  # a dominator, whose hash this block mixes in and whose pointer it returns through
    back: int | None  # taken on some hashes while there is fuel
    targets: list[int]  # chosen among by the hash; none means to return


class Graph:
    """Block 0 is the entry. Some blocks are unreachable, and one is an endless loop."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.size = 3 << seed % 4
        reach = self.rng.choice([3, 6, self.size])
        targets = [self.pick_targets(block, reach) for block in range(self.size)]
        backs: list[int | None] = [None] * self.size
        forward_dominators = self.dominators(targets, backs)
        for block in range(self.size):
            if self.rng.random() < 0.3:
                # A jump back to a dominator keeps the graph reducible.
                backs[block] = self.rng.choice(range(max(block - reach, 0), block + 1) if seed % 3
                                               else sorted(forward_dominators[block]))
        self.blocks = [Block(self.rng.getrandbits(30) if self.rng.random() < 0.8 else 0,
                             self.rng.choice(sorted(above)), backs[block], targets[block])
                       for block, above in enumerate(self.dominators(targets, backs))]

    def pick_targets(self, block: int, reach: int) -> list[int]:
        later = range(block + 1, min(block + 1 + reach, self.size))
        if not later or (block > 2 and self.rng.random() < 0.05):
            return []
        targets = self.rng.choices(later, k=self.rng.choice([1, 1, 2, 2, 2, 3, 5]))
        if self.rng.random() < 0.8:
            targets[self.rng.randrange(len(targets))] = block + 1
        return targets

    def dominators(self, targets: list[list[int]], backs: list[int | None]) -> list[set[int]]:
        """Of each block, itself included; an unreachable one has only itself."""
        found = {0: {0}}
        changed = [0]
        while changed:
            block = changed.pop()
            for target in [*targets[block], backs[block]]:
                if target is not None:
                    above = found[block] | {target}
                    if target not in found or not found[target] <= above:
                        found[target] = found.get(target, above) & above
                        changed.append(target)
        return [found.get(block, {block}) for block in range(self.size)]

    def run(self, state: int) -> int:
        at, fuel = 0, FUEL
        hashes: dict[int, int] = {}
        while True:
            block = self.blocks[at]
            hashes[at] = state
            if block.addend:
                state = (state * MULTIPLIER + block.addend + hashes[block.lender] // 8) % 2**32
            if block.back is not None and state >> 30 < min(fuel, 2):
                at, fuel = block.back, fuel - 1
            elif block.targets:
                choice = state >> 20 & 7 if len(block.targets) > 2 else state >> 22 & 1
                at = block.targets[min(choice, len(block.targets) - 1)]
            else:
                return state

    def answer(self) -> list[int]:
        return [self.run(word) for word in INPUT]

    def source(self) -> str:
        text = ShaderText()
        fuel = text.variable()
        text.store(FUEL, fuel)
        text.branch("eq i32 %lane, 99", "%endless", "%b0")
        text.start("%endless")
        text.jump("%endless")
        for number, block in enumerate(self.blocks):
            text.start(f"%b{number}")
            text.do(f"%hash{number} = load i32, ptr %state")
            if any(other.lender == number and not other.targets for other in self.blocks):
                text.do(f"%word{number} = {WORD_POINTER}")
            if block.addend:
                product = text.value(f"mul i32 %hash{number}, {MULTIPLIER}")
                lent = text.value(f"lshr i32 %hash{block.lender}, 3")
                total = text.value(f"add i32 {product}, {block.addend}")
                text.store(text.value(f"add i32 {total}, {lent}"))
            if block.back is not None:
                self.write_jump_back(text, f"%b{block.back}", fuel)
            self.write_exit(text, block)
        return text.module()

    @staticmethod
    def write_jump_back(text: ShaderText, target: str, fuel: str) -> None:
        left, onward = text.load(fuel), text.name()
        odds = text.value(f"select i1 {text.value(f'icmp ult i32 {left}, 2')}, i32 {left}, i32 2")
        taken = text.value(f"icmp ult i32 {text.value(f'lshr i32 {text.load()}, 30')}, {odds}")
        text.store(text.value(f"sub i32 {left}, {text.value(f'zext i1 {taken} to i32')}"), fuel)
        text.do(f"br i1 {taken}, label {target}, label {onward}")
        text.start(onward)

    @staticmethod
    def write_exit(text: ShaderText, block: Block) -> None:
        labels = [f"%b{target}" for target in block.targets]
        if not labels:
            text.finish(f"%word{block.lender}")
        elif len(labels) == 1:
            text.jump(labels[0])
        else:
            choice = text.value(f"and i32 {text.value(f'lshr i32 {text.load()}, 20')}, 7")
            if len(labels) == 2:
                text.branch(f"ult i32 {choice}, 4", labels[0], labels[1])
            else:
                text.switch(choice, labels[:-1], labels[-1])
