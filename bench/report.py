"""Prints tables, judges figures against their targets, and remembers the verdicts."""

from dataclasses import dataclass, field

LABEL_WIDTH, CELL_WIDTH = 34, 11


@dataclass(frozen=True)
class Target:
    bound: float
    is_least: bool

    def is_met(self, value: float) -> bool:
        return value >= self.bound if self.is_least else value <= self.bound

    def __str__(self) -> str:
        return f"{'>=' if self.is_least else '<='} {self.bound:g}"


def at_least(bound: float) -> Target:
    return Target(bound, True)


def at_most(bound: float) -> Target:
    return Target(bound, False)


def _figure(value: float) -> str:
    """Four digits, which is enough to show on which side of its target a figure is."""
    return f"{value:.{max(4 - len(str(int(value))), 0)}f}"


def _cell(value: object) -> str:
    if isinstance(value, float):
        value = _figure(value)
    return f"{'-' if value is None else value:>{CELL_WIDTH}}"


@dataclass
class Report:
    title: str = ""
    met: int = 0
    misses: list[str] = field(default_factory=list)

    def table(self, title: str, note: str, *columns: str) -> None:
        self.title = title
        print(f"\n{title}\n{note}")
        self.row("", *columns)

    def row(self, label: str, *cells: object,
            judged: dict[str, tuple[float, Target]] | None = None) -> None:
        """`judged` names the row's figures that have a target."""
        verdicts = [self._judge(label, name, *pair) for name, pair in (judged or {}).items()]
        line = f"{label:{LABEL_WIDTH}}{''.join(map(_cell, cells))}   {'; '.join(verdicts)}"
        print(line.rstrip(), flush=True)

    def _judge(self, label: str, name: str, value: float, target: Target) -> str:
        if target.is_met(value):
            self.met += 1
            return f"{name} {target}: met"
        self.misses.append(f"{self.title}: {' '.join(label.split())}: "
                           f"{name} is {_figure(value)}, not {target}")
        return f"{name} {target}: MISSED"

    def conclude(self) -> None:
        print(f"\n{self.met} of {self.met + len(self.misses)} targets are met.")
        for miss in self.misses:
            print(f"  {miss}")
