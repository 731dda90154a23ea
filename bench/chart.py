"""Draws the output of `side_by_side.py --only wide`: `chart.py < run.txt > chart.svg`."""

import math
import re
import sys
from html import escape

WIDTH, LEFT, ROW, TOP = 760, 250, 17, 46
TICKS = [0.25, 0.5, 1, 2, 4]
AHEAD, BEHIND = "#2a78b5", "#c8502c"


def place_of(gain: float) -> float:
    """On a scale of ratios, where half the speed is as far from level as twice the speed."""
    return LEFT + (WIDTH - LEFT - 50) * math.log(gain / TICKS[0], TICKS[-1] / TICKS[0])


def label(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def read_gains(lines: list[str]) -> list[tuple[float, str]]:
    headings, *rows = [re.split(r" *\| *", line)[1:] for line in lines if line.startswith("|")]
    column = headings.index("The best's")
    return sorted(((float(row[column]), row[0]) for row in rows), reverse=True)


def main() -> None:
    gains = read_gains(sys.stdin.readlines())
    height = TOP + ROW * len(gains) + 10
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"', end=" ")
    print('font-family="sans-serif" font-size="12">')
    print(f'<rect width="{WIDTH}" height="{height}" fill="white"/>')
    print(label(place_of(1), 16, "middle", "Our speed, as a multiple of the best peer's"))
    for tick in TICKS:
        print(label(place_of(tick), TOP - 8, "middle", f"{tick:g}"))
        print(f'<path d="M{place_of(tick):.0f} {TOP - 4}V{height - 8}" stroke="#ddd"/>')
    for number, (gain, name) in enumerate(gains):
        y, (start, end) = TOP + ROW * number, sorted([place_of(1), place_of(gain)])
        print(f'<rect x="{start:.0f}" y="{y + 2}" width="{end - start:.0f}"', end=" ")
        print(f'height="{ROW - 4}" fill="{AHEAD if gain >= 1 else BEHIND}"/>')
        print(label(LEFT - 10, y + 13, "end", name), label(end + 5, y + 13, "start", f"{gain:.2f}"))
    print("</svg>")


if __name__ == "__main__":
    main()
