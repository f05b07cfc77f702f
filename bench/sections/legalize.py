"""Wide and odd integers and vectors, which the peers mostly refuse."""

import contest
from inputs import illegal, modules
from report import Report
from routes import FORWARD
from settings import Settings

# A seed is one function, of under a kilobyte.
SEEDS = [*(range(first, first + 10) for first in range(0, 100, 10)),
         range(100, 300), range(300, 500), range(1000, 3000), range(3000, 5000)]


def run(settings: Settings, report: Report) -> None:
    groups = modules.by_size(map(illegal.generated, SEEDS), settings)
    contest.hold("Heavy legalization", FORWARD, groups, settings, report)
