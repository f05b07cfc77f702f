"""Seeded structured shaders with wave sums, and what maximal reconvergence demands of 8 lanes.

The IR has the shape and the convergence tokens that clang gives HLSL. Writing a statement returns
its meaning: a function from the lanes that enter it together to the ways in which they leave.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from shader_text import INPUT, ShaderText

DEEPEST = 4

Lanes = set[int]


@dataclass
class Jumps:
    """The lanes that have left the innermost loop or switch, or skip to the next iteration."""

    broke: Lanes = field(default_factory=set)
    continued: Lanes = field(default_factory=set)


Meaning = Callable[[Lanes, Jumps], Lanes]  # returns the lanes that go on to the next statement


@dataclass(frozen=True)
class Place:
    depth: int = 0
    token: str = "%token"
    break_to: str = ""
    continue_to: str = ""
    has_waves: bool = True  # not inside a switch, where Vulkan leaves convergence open


class Program:
    def __init__(self, seed: int, has_waves: bool = True, has_returns: bool = True) -> None:
        """A return is a jump to the last block, as when a function has been inlined."""
        self.rng = random.Random(seed)
        self.budget = 3 << seed % 3
        self.has_returns = has_returns
        self.state = list(INPUT)
        self.text = ShaderText()
        self.meaning = self.block(Place(has_waves=has_waves))
        self.text.jump("%end")
        self.text.start("%end")
        self.text.finish("%word")

    def source(self) -> str:
        return self.text.module()

    def answer(self) -> list[int]:
        self.state = list(INPUT)
        self.meaning(set(range(len(INPUT))), Jumps())
        return self.state

    def two_bits(self) -> tuple[str, Callable[[int], int]]:
        """Some bits of the state, as a value and as a function of the lane."""
        shift, text = self.rng.randrange(4, 28), self.text
        value = text.value(f"and i32 {text.value(f'lshr i32 {text.load()}, {shift}')}, 3")
        return value, lambda lane: self.state[lane] >> shift & 3

    def work(self, place: Place) -> Meaning:
        factor, text = self.rng.getrandbits(30) | 1, self.text
        old, addend = text.load(), "1"
        if place.has_waves:
            low = text.value(f"and i32 {old}, 255")
            addend = text.value(f"call i32 @llvm.spv.wave.reduce.sum.i32(i32 {low})"
                                f' ["convergencectrl"(token {place.token})]')
        mixed = text.value(f"xor i32 {old}, {text.value(f'lshr i32 {old}, 13')}")
        text.store(text.value(f"add i32 {text.value(f'mul i32 {mixed}, {factor}')}, {addend}"))

        def meaning(lanes: Lanes, _: Jumps) -> Lanes:
            state = self.state
            total = sum(state[lane] & 255 for lane in lanes) if place.has_waves else 1
            for lane in lanes:
                state[lane] = ((state[lane] ^ state[lane] >> 13) * factor + total) % 2**32
            return lanes
        return meaning

    def block(self, place: Place) -> Meaning:
        parts = [self.work(place)]
        kinds = [self.branch, self.loop, self.loop, self.switch, self.leave, self.leave]
        for _ in range(self.rng.randint(1, 2) if place.depth else self.budget):
            if self.budget > 0 and place.depth < DEEPEST:
                self.budget -= 1
                parts += [self.rng.choice(kinds)(place), self.work(place)]

        def meaning(lanes: Lanes, jumps: Jumps) -> Lanes:
            for part in parts:
                lanes = part(lanes, jumps)
            return lanes
        return meaning

    def arm(self, place: Place, label: str, target: str) -> Meaning:
        self.text.start(label)
        meaning = self.block(replace(place, depth=place.depth + 1))
        self.text.jump(target)
        return meaning

    def branch(self, place: Place) -> Meaning:
        first, second, end = (self.text.name() for _ in range(3))
        value, bits = self.two_bits()
        self.text.branch(f"ult i32 {value}, 2", first, second)
        then, otherwise = self.arm(place, first, end), self.arm(place, second, end)
        self.text.start(end)

        def meaning(lanes: Lanes, jumps: Jumps) -> Lanes:
            taken = {lane for lane in lanes if bits(lane) < 2}
            return then(taken, jumps) | otherwise(lanes - taken, jumps)
        return meaning

    def leave(self, place: Place) -> Meaning:
        targets = [place.break_to, place.continue_to] * 2 + ["%end"] * self.has_returns
        if not any(targets):
            return self.branch(place)
        target = self.rng.choice([label for label in targets if label])
        leaving, staying = self.text.name(), self.text.name()
        value, bits = self.two_bits()
        self.text.branch(f"eq i32 {value}, 0", leaving, staying)
        self.text.start(leaving)
        work = self.work(place)
        self.text.jump(target)
        self.text.start(staying)

        def meaning(lanes: Lanes, jumps: Jumps) -> Lanes:
            taken = work({lane for lane in lanes if bits(lane) == 0}, jumps)
            jumps.broke |= taken if target == place.break_to else set()
            jumps.continued |= taken if target == place.continue_to else set()
            return lanes - taken
        return meaning

    def loop(self, place: Place) -> Meaning:
        """Tests its counter at the top, as `for` does, or at the bottom."""
        text, tests_first = self.text, self.rng.random() < 0.5
        header, first, latch, end = (text.name() for _ in range(4))
        counter = text.variable()
        value, bits = self.two_bits()
        text.store(value, counter)
        text.jump(header)
        text.start(header)
        token = text.value("call token @llvm.experimental.convergence.loop()"
                           f' ["convergencectrl"(token {place.token})]')
        if tests_first:
            text.branch(f"sge i32 {text.load(counter)}, 0", first, end)
        else:
            text.jump(first)
        body = self.arm(replace(place, token=token, break_to=end, continue_to=latch), first, latch)
        text.start(latch)
        left = text.value(f"sub i32 {text.load(counter)}, 1")
        text.store(left, counter)
        if tests_first:
            text.jump(header)
        else:
            text.branch(f"sge i32 {left}, 0", header, end)
        text.start(end)

        def meaning(lanes: Lanes, _: Jumps) -> Lanes:
            repeats = {lane: bits(lane) for lane in lanes}
            done: Lanes = set()
            for trip in range(4):
                inner = Jumps()
                at_latch = body(lanes, inner) | inner.continued
                lanes = {lane for lane in at_latch if repeats[lane] > trip}
                done |= inner.broke | at_latch - lanes
            return done
        return meaning

    def switch(self, place: Place) -> Meaning:
        labels = [self.text.name() for _ in range(4)]
        end = labels[-1]
        value, bits = self.two_bits()
        self.text.switch(value, labels[:2], labels[2])
        inside = replace(place, break_to=end, has_waves=False)
        targets = [self.rng.choice([end, following]) for following in labels[1:]]
        arms = [self.arm(inside, label, target) for label, target in zip(labels, targets)]
        self.text.start(end)

        def meaning(lanes: Lanes, jumps: Jumps) -> Lanes:
            arriving: dict[str, Lanes] = {label: set() for label in labels}
            for lane in lanes:
                arriving[labels[min(bits(lane), 2)]].add(lane)
            inner = Jumps(continued=jumps.continued)
            for label, arm, target in zip(labels, arms, targets):
                arriving[target] |= arm(arriving[label], inner)
            return arriving[end] | inner.broke
        return meaning
