#!/usr/bin/env python3
"""Prints the suite's results as a table, and writes it and two charts beside them."""

import json
import math
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from xml.etree.ElementTree import Element, SubElement, tostring

OURS, BASELINE, MISSED, INK = "#1a7f64", "#9aa4ad", "#c2571a", "#24292f"
WIDTH, LABEL_WIDTH, BAR_WIDTH = 1000, 360, 330


@dataclass
class Row:
    id: str
    title: str
    unit: str
    baseline_name: str
    goal_is_floor: bool
    goal: float
    binrelay: list[float]
    baseline: list[float]

    @property
    def ratios(self) -> list[float]:
        """One for each repeat. A figure that is a difference can be 0 or less on a tiny input."""
        pairs = zip(self.binrelay, self.baseline)
        return [max(ours, 1e-9) / max(theirs, 1e-9) for ours, theirs in pairs]

    @property
    def ratio(self) -> float:
        return median(self.ratios)

    @property
    def is_reached(self) -> bool:
        return self.ratio >= self.goal if self.goal_is_floor else self.ratio <= self.goal

    def advantage(self, ratio: float) -> float:
        """How many times better than the baseline that ratio is."""
        return ratio if self.goal_is_floor else 1 / ratio


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else os.uname().machine}"


def table(rows: list[Row]) -> str:
    lines = ["| Measure | binrelay | Baseline | Ratio (range) | Goal |", "|---|---|---|---|---|"]
    for row in rows:
        spread = f"{min(row.ratios):.3g} to {max(row.ratios):.3g}"
        cells = [
            row.title,
            f"{number(median(row.binrelay))} {row.unit}",
            f"{number(median(row.baseline))}: {row.baseline_name}",
            f"**{row.ratio:.3g}** ({spread if len(row.ratios) > 1 else 'one run'})",
            f"{'≥' if row.goal_is_floor else '≤'} {row.goal:.3g}"
            + ("" if row.is_reached else ", **missed**"),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


class Chart:
    def __init__(self, title: str, height: int) -> None:
        box = {"viewBox": f"0 0 {WIDTH} {height}", "font-family": "sans-serif", "font-size": "13"}
        self.root = Element("svg", box, xmlns="http://www.w3.org/2000/svg")
        self.bar(0, 0, WIDTH, height, "white")
        self.text(12, 22, title).set("font-weight", "bold")

    def bar(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        box = {"x": min(x, x + width), "y": y, "width": abs(width), "height": height}
        SubElement(self.root, "rect", {key: f"{n:.1f}" for key, n in box.items()}, fill=colour)

    def text(self, x: float, y: float, words: str) -> Element:
        element = SubElement(self.root, "text", x=f"{x:.1f}", y=f"{y:.1f}", fill=INK)
        element.text = words
        return element

    def svg(self) -> str:
        return tostring(self.root, encoding="unicode") + "\n"


def ratio_chart(rows: list[Row]) -> str:
    title = "Times better than the baseline, on a logarithmic scale; a stroke marks the goal"
    chart = Chart(title, 50 + 22 * len(rows))
    one = LABEL_WIDTH + 50

    def length(advantage: float) -> float:
        return min(max(45 * math.log2(advantage), -45), BAR_WIDTH - 70)

    for i, row in enumerate(rows):
        y, advantage = 40 + 22 * i, row.advantage(row.ratio)
        chart.text(12, y + 12, row.title)
        chart.bar(one, y, length(advantage), 15, OURS if row.is_reached else MISSED)
        chart.bar(one + length(row.advantage(row.goal)) - 1, y - 2, 2, 19, INK)
        chart.text(LABEL_WIDTH + BAR_WIDTH - 10, y + 12, f"{advantage:.2f}× {row.baseline_name}")
    return chart.svg()


def figures_chart(rows: list[Row]) -> str:
    chart = Chart("binrelay (green) beside its baseline (grey)", 50 + 38 * len(rows))
    for i, row in enumerate(rows):
        y, ours, theirs = 40 + 38 * i, median(row.binrelay), median(row.baseline)
        chart.text(12, y + 19, row.title)
        bars = [(ours, OURS, ""), (theirs, BASELINE, f", {row.baseline_name}")]
        for line, (value, colour, name) in enumerate(bars):
            length = (BAR_WIDTH - 70) * max(value, 0) / max(ours, theirs, 1e-9)
            top = y + 15 * line
            chart.bar(LABEL_WIDTH, top, length, 13, colour)
            chart.text(LABEL_WIDTH + length + 6, top + 11, f"{number(value)} {row.unit}{name}")
    return chart.svg()


def main(path: Path) -> None:
    results = json.loads(path.read_text())
    rows = [Row(**row) for row in results["rows"] or []]
    report = f"{hardware()}. The history: {results['history']}.\n\n{table(rows)}\n"
    path.with_suffix(".md").write_text(report)
    path.with_name("ratios.svg").write_text(ratio_chart(rows))
    path.with_name("figures.svg").write_text(figures_chart(rows))
    print(report, end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
