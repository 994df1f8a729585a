"""Prints figures and targets as Markdown tables, ready for docs/performance.md."""

from collections.abc import Callable, Sequence

from .estimates import Estimate

Formatter = Callable[[float], str]


def plain(value: float) -> str:
    """Three significant digits, or all the digits before the point."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _scaled(value: float, units: dict[str, float]) -> str:
    fitting = [name for name, factor in units.items() if abs(value) >= factor]
    unit = fitting[-1] if fitting else next(iter(units))
    return f"{plain(value / units[unit])} {unit}"


def seconds(value: float) -> str:
    return _scaled(value, {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1})


def size(value: float) -> str:
    return _scaled(value, {"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9})


def times(value: float) -> str:
    return f"{plain(value)}x"


def percent(share: float) -> str:
    return f"{plain(100 * share)}%"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


class Report:
    """One table of figures, some of which have targets."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._rows: list[list[str]] = []
        self._missed = False

    def figure(self, name: str, value: Estimate | float, show: Formatter = plain) -> None:
        if isinstance(value, Estimate):
            interval = f"{show(value.low)} to {show(value.high)}"
            self._rows.append([name, show(value.value), interval, ""])
        else:
            self._rows.append([name, show(value), "", ""])

    def target(
        self,
        name: str,
        value: Estimate | float,
        show: Formatter = times,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        """A figure with a bound, which is judged by the value and not by its interval."""
        self.figure(name, value, show)
        middle = value.value if isinstance(value, Estimate) else value
        if at_least is not None:
            met, bound = middle >= at_least, f"at least {show(at_least)}"
        elif at_most is not None:
            met, bound = middle <= at_most, f"at most {show(at_most)}"
        else:
            raise ValueError("a target needs a bound")
        self._rows[-1][-1] = f"{bound}: {'met' if met else 'MISSED'}"
        self._missed |= not met

    def finish(self) -> int:
        """Prints the table, and returns the exit status: 1 if a target was missed."""
        header = ["Figure", "Value", "95% interval", "Target"]
        print(f"\n### {self._title}\n\n{table(header, self._rows)}", flush=True)
        return int(self._missed)
