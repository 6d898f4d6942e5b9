#!/usr/bin/env python3
"""Draws docs/speed.svg from the table of speed against ACO in docs/performance.md."""
from itertools import dropwhile, takewhile
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
TABLE = "| Against ACO | Small |"
SIZES = {"Small": "#9ecae1", "Medium": "#4292c6", "Large": "#08519c"}
LEFT, BASELINE, UNIT, BAR, GROUP = 50, 270, 80, 26, 96


def read_rows() -> dict[str, list[float]]:
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    table = list(takewhile(bool, dropwhile(lambda line: not line.startswith(TABLE), lines)))
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in table[2:]]
    return {cpu: [float(cell) for cell in cells[: len(SIZES)]] for cpu, *cells in rows}


def text(x: float, y: float, words: str, anchor: str = "middle", size: int = 12) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" font-size="{size}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{colour}"/>'


def draw(rows: dict[str, list[float]]) -> str:
    width, height = LEFT + GROUP * len(rows) + 20, BASELINE + 30
    parts = [box(0, 0, width, height, "white"), text(LEFT, 24, "How many times as fast as ACO", "start", 15)]
    for index, (size, colour) in enumerate(SIZES.items()):
        x = width - 240 + 78 * index
        parts += [box(x, 14, 12, 12, colour), text(x + 17, 24, size, "start")]
    for ratio, label in enumerate(["0", "ACO", "2×"]):
        y = BASELINE - UNIT * ratio
        parts += [box(LEFT, y, width - LEFT - 20, 1, "#999"), text(LEFT - 8, y + 4, label, "end")]

    for group, (cpu, ratios) in enumerate(rows.items()):
        left = LEFT + GROUP * group + 9
        parts.append(text(left + 1.5 * BAR, BASELINE + 18, cpu))
        for index, (ratio, colour) in enumerate(zip(ratios, SIZES.values())):
            x, top = left + BAR * index, BASELINE - UNIT * ratio
            parts += [box(x, top, BAR - 2, BASELINE - top, colour), text(x + BAR / 2 - 1, top - 4, f"{ratio:.1f}", size=11)]

    header = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-family="sans-serif">'
    return "\n".join([header, *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw(read_rows()), encoding="utf-8")
