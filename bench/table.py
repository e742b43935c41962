"""A Markdown table that is printed row by row, as results arrive."""


class Table:
    def __init__(self, *headings: str) -> None:
        self._widths = [max(len(heading), 10) for heading in headings]
        self.add(*headings)
        self.add(*("-" * (width - 1) + ":" for width in self._widths))

    def add(self, *cells: str) -> None:
        padded = (cell.rjust(width) for cell, width in zip(cells, self._widths, strict=True))
        print("| " + " | ".join(padded) + " |", flush=True)


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f}"
