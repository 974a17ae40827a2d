"""Tables in Markdown, padded so that they read well on a terminal too."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column is set to the left, and the others to the right."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    first, *widths = (max(2, *map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    lines = ([label.ljust(first), *map(str.rjust, rest, widths)] for label, *rest in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
