"""Delimited text as trackers, spreadsheets and locales save it. `csv` splits quoted cells and NumPy parses numbers."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from kinecue.arrays import Floats
from kinecue.formats.source import Source
from kinecue.labels import tidy

_MAX_COLUMNS = 16384
_SAMPLE_ROWS = 40
_WIDE = 6
"""Filled cells that no title above a table has."""
_UNQUOTED = "\x1f"
_HIDDEN, _SHOWN = str.maketrans("\n\r", "\x1e\x1d"), str.maketrans("\x1e\x1d", "\n\r")
"""Line breaks within a cell stand aside while its row is parsed."""
_SPACES = re.compile(r"[ \t]+")
_MISSING = dict.fromkeys(("", "-", "na", "n/a", "#n/a", "<na>", "none", "null", "-nan(ind)"), np.nan)
_WORDS = _MISSING | {"nottracked": 0.0, "not_tracked": 0.0, "inferred": 1.0, "tracked": 2.0}
_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[-+−]?\d*([.,])\d+([eE][-+]?\d+)?")
_WHOLE_JOINT = re.compile(r"[\[(] *-?\d[\d.e-]*[, ] *-?\d")
# A row of numbers between spaces, as MSRC-12 has in its .csv files, which a spreadsheet has saved as one cell.
_ONE_CELL = re.compile(r'(?m)^"?((?:[-+.\de]++ ++){5,}[-+.\de]+) *"?(?:[,;](?!\d).*)?$')
_SPLIT_DECIMAL = re.compile(r"(?:^|,)-?\d,\d{5,}(?=,)")


def number(cell: str, decimal_mark: str) -> float | None:
    """The cell's value, NaN if it is empty, or None if it is not a number."""
    text = cell.strip().replace("−", "-").lower()
    if text in _WORDS:
        return _WORDS[text]
    try:
        return None if _OTHER_MARK[decimal_mark] in text or "_" in text else float(text.replace(decimal_mark, "."))
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    return number(cell, "," if "," in cell else ".") is not None


def quoted_rows(source: Source, separator: str) -> list[tuple[int, list[str]]]:
    """Each row's first line and its cells."""
    reader = csv.reader(io.StringIO(source.text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise source.error("a quotation mark is never closed.", line) from None
    return rows


def separator_of(rows: Sequence[str]) -> str:
    """Commas can be decimal marks, so any other separator that is about as frequent wins."""
    text = re.sub(r'"[^"]*"', "", " ".join(rows))
    commas, start = text.count(","), text[:2000]
    for separator in ";\t|":
        if 2 * text.count(separator) > commas and not (
            separator == "\t" and re.search(r"\d +-?\d+([.,]\d+)? +-?\d", start)
        ):
            return separator
    return "," if commas and not re.search(r"\d,\d+ +-?\d+,\d+ +-?\d", start) else " "


class Table:
    """Rows of equal width. Blank rows, comments and whatever stands above the first wide row are left out."""

    def __init__(self, source: Source) -> None:
        row = source.lines[len(source.lines) // 2]
        cell = _ONE_CELL.fullmatch(row)
        if cell and cell[1] != row.strip():
            source = replace(source, data=_ONE_CELL.sub(r"\1", "\n".join(source.lines)).encode())
        self._source = source
        kept = [(line, row) for line, row in enumerate(source.lines, 1) if row.strip(' \t,;|"#')]
        middle = [row for _, row in kept if row[0] != "#"]
        middle = middle[len(middle) // 2 :][:5]
        if not middle:
            raise source.error("is empty. Export it again, or remove it.")
        self._separator = separator_of(middle)
        self._locale_of_commas = self._separator == ";"
        self._check_cells(max(middle, key=len))
        if b'"' in source.data:
            kept = self._unquoted()
        elif self._separator == " ":
            kept = [(line, _single_spaced(row)) for line, row in kept if not row.isspace()]
        separator = self._separator
        usual = max((row.count(separator) for _, row in kept[len(kept) // 2 :][:5] if row[0] != "#"), default=0)
        kept = [(line, text) for line, row in kept if (text := self._uncommented(row, usual))]
        filled = max((len(_filled(row, separator)) for _, row in kept[len(kept) // 2 :][:5]), default=0)
        fewest = _WIDE if usual > 2 * _WIDE else max(2, min(_WIDE, filled))
        start = next((index for index, (_, row) in enumerate(kept) if self._is_wide(row, fewest)), None)
        if start is None:
            raise source.error("has no rows of several columns. Part the numbers with commas, tabs or spaces.")
        for line, row in kept[:start]:
            if len(re.findall(r"\d[.,]\d", row)) > max(_WIDE, usual / 2):
                raise source.error("this row has a frame's numbers, but not in columns. Correct it or remove it.", line)
        self.lines, self._rows = [line for line, _ in kept[start:]], [row for _, row in kept[start:]]
        self.width = self._even_width()

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, index: int) -> list[str]:
        return [cell.strip() for cell in self._rows[index].split(self._separator)]

    def pop(self) -> list[str]:
        """Take the first row out."""
        cells = self.row(0)
        del self._rows[0], self.lines[0]
        return cells

    def keep(self, rows: Sequence[int]) -> None:
        """Take out all but these rows."""
        self._rows, self.lines = [self._rows[row] for row in rows], [self.lines[row] for row in rows]

    def sample(self) -> list[list[str]]:
        """Some rows from all over the table."""
        return [self.row(index) for index in range(0, len(self), len(self) // _SAMPLE_ROWS + 1)]

    def texts(self, column: int) -> list[str]:
        cells = self._cells(column)
        # Spreadsheets put an apostrophe before text that would otherwise be taken for a formula.
        tidied = {cell: re.sub(r"^'(?=['=+@-])", "", tidy(cell.translate(_SHOWN))) for cell in set(cells)}
        return [tidied[cell] for cell in cells]

    def numbers(self, columns: Sequence[int]) -> Floats:
        """Rows × columns, with NaN for empty cells."""
        self._source.check_size(8 * len(self) * len(columns), "unpacks to")
        mark, separator = self._decimal_mark, self._separator
        rows, wanted = (self._rows, columns) if columns[1:] else (self._cells(columns[0], "nan"), [0])
        if mark == ",":  # A point among decimal commas is made unreadable, so that it is refused below.
            rows = [row.replace(".", "?").replace(",", ".") for row in rows]
        parse = partial(np.loadtxt, delimiter=separator, usecols=wanted, comments=None, ndmin=2)
        with suppress(ValueError):
            return parse(rows)
        gap, filled = separator * 2, f"{separator}nan{separator}"
        rows = [row.replace(gap, filled).replace(gap, filled) if gap in row else row for row in rows]
        rows = [f"{row}nan" if row[-1] == separator else row for row in rows]
        with suppress(ValueError):
            return parse(rows)
        return np.array([self._careful_row(index, columns, mark) for index in range(len(rows))])

    def _cells(self, column: int, empty: str = "") -> list[str]:
        separator, after = self._separator, self.width - column
        if after < column:
            return [row.rsplit(separator, after)[1].strip() or empty for row in self._rows]
        return [row.split(separator, column + 1)[column].strip() or empty for row in self._rows]

    def _careful_row(self, index: int, columns: Sequence[int], mark: str) -> Floats:
        cells, values = self.row(index), np.empty(len(columns))
        for place, column in enumerate(columns):
            value = number(cells[column], mark)
            if value is None:
                problem = f"{cells[column][:40]!r} in column {column + 1} is not a number like -1234{mark}5."
                raise self._source.error(f"{problem} Correct it, or empty the cell.", self.lines[index])
            values[place] = value
        return values

    @cached_property
    def _decimal_mark(self) -> str:
        """The mark that some number can only have as its decimal mark. 1,234 alone could be read in two ways."""
        if self._separator == ",":
            return "."
        doubtful = None
        for index, row in enumerate(self._rows):
            for decimal in filter(None, map(_DECIMAL.fullmatch, self.row(index) if "," in row or "." in row else ())):
                if not _GROUPED.fullmatch(decimal[0]):
                    return decimal[1]
                if decimal[1] == "," or self._locale_of_commas:
                    doubtful = doubtful or (decimal[0], self.lines[index])
        if doubtful:
            problem = f"{doubtful[0]!r} may hold a decimal mark or a thousands separator."
            raise self._source.error(f"{problem} Save the numbers with one decimal mark and no other.", doubtful[1])
        return "."

    def _check_cells(self, row: str) -> None:
        """Two ways to write a table that would otherwise be refused for the wrong cause."""
        if len(_WHOLE_JOINT.findall(row)) > 2:
            raise self._source.error(
                "holds a whole joint in each cell, as a list in brackets. Give each coordinate a column of its own."
            )
        if self._separator == "," and "." not in row and len(_SPLIT_DECIMAL.findall(row)) > _WIDE:
            raise self._source.error(
                "uses commas both to part its cells and to mark decimals, so its numbers cannot be told apart. "
                "Export it with decimal points, or with semicolons between the cells."
            )

    def _uncommented(self, row: str, separators: int) -> str:
        """Empty for a comment. NumPy writes its header after `# `, and a spreadsheet's errors begin with `#`."""
        if row[0] != "#":
            return "" if row.startswith("```") else row
        if 2 * row.count(self._separator) <= separators:
            return ""
        return "" if re.match(r"#+ *[-+]?\d", row) else row.removeprefix("# ")

    def _unquoted(self) -> list[tuple[int, str]]:
        rows = quoted_rows(self._source, self._separator)
        self._separator = _UNQUOTED
        joined = [(line, _UNQUOTED.join(cells)) for line, cells in rows if any(map(str.strip, cells))]
        return [(line, row.translate(_HIDDEN) if "\n" in row or "\r" in row else row) for line, row in joined]

    def _is_wide(self, row: str, fewest: int) -> bool:
        """A spreadsheet pads a title with empty cells, so those count only in a row that starts with numbers."""
        cells = _filled(row, self._separator)
        return len(cells) >= fewest or (row.count(self._separator) >= fewest - 1 and all(map(is_number, cells)))

    def _even_width(self) -> int:
        """Separators at the ends of rows may come and go. A row that lacks or adds values is broken."""
        separator = self._separator
        counts = [row.count(separator) for row in self._rows]
        usual = sorted(counts)[(len(counts) - 1) // 2]
        if usual >= _MAX_COLUMNS:
            raise self._source.error(f"has more than {_MAX_COLUMNS} columns. It needs one row for each frame.")
        if min(counts) == max(counts):
            return usual + 1
        trailing = all(
            row.rstrip(" ").endswith(separator) for row, count in zip(self._rows, counts, strict=True) if count == usual
        )
        for index, count in enumerate(counts):
            row = self._rows[index]
            if count == usual - 1 and trailing:
                self._rows[index] = row + separator
            elif count < usual or (count > usual and row.split(separator, usual + 1)[-1].strip(separator + " ")):
                problem = f"this row has {count + 1} columns, and most have {usual + 1}. Correct it or remove it."
                raise self._source.error(problem, self.lines[index])
            elif count > usual:
                self._rows[index] = separator.join(row.split(separator)[: usual + 1])
        return usual + 1


def _filled(row: str, separator: str) -> list[str]:
    return [cell for cell in row.split(separator, _MAX_COLUMNS) if cell.strip()]


def _single_spaced(row: str) -> str:
    return _SPACES.sub(" ", row).strip() if "  " in row or "\t" in row else row.strip()
