"""Interleaved rounds, and medians with confidence intervals."""

import math
import random
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its confidence interval."""

    value: float
    low: float
    high: float


def interleave(
    contenders: Mapping[str, Callable[[], Result]], rounds: int, warm_up: int = 1
) -> dict[str, list[Result]]:
    """Runs each contender once a round, so that a change in the machine's speed hits all alike.

    The order within a round is shuffled. Results at the same position are from the same round.
    """
    order = list(contenders)
    shuffler = random.Random(0)
    results: dict[str, list[Result]] = {name: [] for name in order}
    for _ in range(warm_up + rounds):
        shuffler.shuffle(order)
        for name in order:
            results[name].append(contenders[name]())
    return {name: values[warm_up:] for name, values in results.items()}


def median(values: Sequence[float]) -> Estimate:
    """The median, with the sign test's 95% interval, which assumes no distribution.

    Fewer than six values cannot give 95%: the interval is then their whole range.
    """
    ordered = sorted(values)
    count = len(ordered)
    trimmed = 0
    while 40 * sum(math.comb(count, k) for k in range(trimmed + 2)) <= 2**count:
        trimmed += 1
    return Estimate(statistics.median(ordered), ordered[trimmed], ordered[-1 - trimmed])


def ratio(above: Sequence[float], below: Sequence[float]) -> Estimate:
    """The median of the rounds' own ratios."""
    return median([a / b for a, b in zip(above, below, strict=True)])
