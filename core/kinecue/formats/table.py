"""Delimited text as trackers, spreadsheets and locales save it, turned into cells and numbers."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice

import numpy as np

from kinecue.arrays import Floats
from kinecue.errors import RecordingError
from kinecue.formats.source import Source
from kinecue.labels import tidy

_MAX_COLUMNS = 16384
_SAMPLE_ROWS = 40
_UNQUOTED = "\x1f"
_SPACES = re.compile(r"[ \t]+")
_MISSING = dict.fromkeys(("", "-", "na", "n/a", "#n/a", "<na>", "none", "null", "-nan(ind)"), np.nan)
_WORDS = _MISSING | {"nottracked": 0.0, "inferred": 1.0, "tracked": 2.0}
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(?![\d\{mark}])") for mark in ".,"}
# A row of numbers between spaces, which a spreadsheet took for one cell and saved as such.
_ONE_CELL = re.compile(r'"?((?:[-+.\de]+ +){5,}[-+.\de]+) *"?(?:[,;](?!\d).*)?')
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NAME = re.compile("[_xz]")  # Letters of column names that no number or word for one has.
_OTHER_MARK = {".": ",", ",": "."}


def number(cell: str, decimal_mark: str) -> float | None:
    """The cell's value, NaN if it is empty, or None if it is not a number."""
    if decimal_mark == "." and _PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    text = "".join(unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "").lower().split())
    if text in _WORDS:
        return _WORDS[text]
    if "e" in text:  # With an exponent there are no thousands, so either mark is the decimal one.
        text = text.replace(_OTHER_MARK[decimal_mark], decimal_mark)
    thousands = _OTHER_MARK[decimal_mark]
    if grouped := _GROUPED[thousands].match(text):
        text = grouped[0].replace(thousands, "") + text[grouped.end() :]
    try:
        return None if thousands in text or "_" in text else float(text.replace(decimal_mark, "."))
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    return not _NAME.search(cell) and (number(cell, ".") is not None or number(cell, ",") is not None)


class Table:
    """Rows of equal width. Blank rows, comments and whatever stands above the first wide row are left out."""

    def __init__(self, source: Source, fewest_columns: int) -> None:
        self._source = source
        self._mixed_marks = False
        self._grouped: tuple[str, int] | None = None
        kept = [(line, row) for line, row in enumerate(source.lines, 1) if row.strip(' \t,;|"#')]
        if not kept:
            raise source.error("is empty. Export it again, or remove it.")
        if (cell := _ONE_CELL.fullmatch(middle := kept[len(kept) // 2][1])) and cell[1] != middle.strip():
            kept = [(line, cell[1] if (cell := _ONE_CELL.fullmatch(row)) else row) for line, row in kept]
        rows = [row for _, row in kept if row[0] != "#"]
        self._separator = _separator(rows[len(rows) // 2 :][:3])
        if len(rows) < len(kept):
            separators = rows[len(rows) // 2].count(self._separator) if rows else 0
            kept = [(line, text) for line, row in kept if (text := self._uncommented(row, separators))]
        if self._separator == " ":
            kept = [(line, _single_spaced(row)) for line, row in kept]
        self._locale_of_commas = self._separator == ";"
        if b'"' in source.data:
            kept = self._unquoted(kept)
        start = next((index for index, (_, row) in enumerate(kept) if self._is_wide(row, fewest_columns)), None)
        if start is None:
            raise source.error(f"has no row of {fewest_columns} or more columns. It needs one row for each frame.")
        kept = [(line, row) for line, row in kept[start:] if not row.startswith("```")]
        self.lines, self._rows = [line for line, _ in kept], [row for _, row in kept]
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

    def sample(self) -> list[list[str]]:
        """Some rows from all over the table."""
        return [self.row(index) for index in range(0, len(self), len(self) // _SAMPLE_ROWS + 1)]

    def texts(self, column: int) -> list[str]:
        cells = self._cells(column)
        # Spreadsheets put an apostrophe before text that would otherwise be taken for a formula.
        tidied = {cell: re.sub(r"^'(?=['=+@-])", "", tidy(cell)) for cell in set(cells)}
        return [tidied[cell] for cell in cells]

    def numbers(self, columns: Sequence[int]) -> Floats:
        """Rows × columns, with NaN for empty cells."""
        mark, separator = self._decimal_mark, self._separator
        rows, wanted = (self._rows, columns) if columns[1:] else (self._cells(columns[0], "nan"), [0])
        if mark == ",":  # A point among decimal commas is made unreadable, so that `number` gets to judge it.
            rows = [row.replace(".", "?").replace(",", ".") for row in rows]
        parse = partial(np.loadtxt, delimiter=separator, usecols=wanted, comments=None, ndmin=2)
        with suppress(ValueError):
            return parse(rows)
        gap, filled = separator * 2, f"{separator}nan{separator}"
        rows = [row.replace(gap, filled).replace(gap, filled) if gap in row else row for row in rows]
        rows = [f"{row}nan" if row[-1] == separator else row for row in rows]
        with suppress(ValueError):
            return parse(rows)
        values = np.array([self._careful_row(index, columns, mark) for index in range(len(rows))])
        if self._mixed_marks and self._grouped:
            raise self._ambiguity(*self._grouped)
        return values

    def _cells(self, column: int, empty: str = "") -> list[str]:
        separator, after = self._separator, self.width - column
        if after < column:
            return [row.rsplit(separator, after)[1].strip() or empty for row in self._rows]
        return [row.split(separator, column + 1)[column].strip() or empty for row in self._rows]

    def _careful_row(self, index: int, columns: Sequence[int], mark: str) -> Floats:
        """A spreadsheet leaves the other mark in cells that it took for text. Then 1.234 can mean either."""
        cells, values, other = self.row(index), np.empty(len(columns)), _OTHER_MARK[mark]
        for place, column in enumerate(columns):
            value = number(cell := cells[column], mark)
            if other in cell and (otherwise := number(cell, other)) not in (None, value):
                if value is None:
                    value, self._mixed_marks = otherwise, True
                else:
                    self._grouped = self._grouped or (cell, self.lines[index])
            if value is None:
                problem = f"{cell[:40]!r} in column {column + 1} is not a number like -1{mark}25."
                raise self._source.error(f"{problem} Correct it, or empty the cell.", self.lines[index])
            values[place] = value
        return values

    @cached_property
    def _decimal_mark(self) -> str:
        """The mark that some number can only have as its decimal mark. 1,234 alone could be read in two ways."""
        if self._separator == ",":
            return "."
        doubtful = None
        for index in range(len(self)):
            for cell in (cell for cell in self.row(index) if "," in cell or "." in cell):
                marks = [mark for mark in ".," if number(cell, mark) is not None]
                if len(marks) == 1:
                    return marks[0]
                if marks and "e" not in cell.lower() and ("," in cell or self._locale_of_commas):
                    doubtful = doubtful or (cell, self.lines[index])
        if doubtful:
            raise self._ambiguity(*doubtful)
        return "."

    def _ambiguity(self, cell: str, line: int) -> RecordingError:
        problem = f"{cell!r} may hold a decimal mark or a thousands separator."
        return self._source.error(f"{problem} Save the numbers with one decimal mark and no other.", line)

    def _uncommented(self, row: str, separators: int) -> str:
        """Empty for a comment. NumPy writes its header after `# `, and a spreadsheet's errors begin with `#`."""
        if row[0] != "#":
            return row
        if 2 * row.count(self._separator) <= separators:
            return ""
        return "" if re.match(r"#+ *[-+]?\d", row) else row.removeprefix("# ")

    def _unquoted(self, kept: list[tuple[int, str]]) -> list[tuple[int, str]]:
        reader = csv.reader(
            (f"{row} " if row.count('"') % 2 else row for _, row in kept),
            delimiter=self._separator,
            skipinitialspace=True,
        )
        self._separator = _UNQUOTED
        rows, start = [], 0
        try:
            for cells in reader:
                rows.append((kept[start][0], _UNQUOTED.join(cells)))
                start = reader.line_num
        except csv.Error:
            raise self._source.error("a quotation mark is never closed.", kept[start][0]) from None
        return rows

    def _is_wide(self, row: str, fewest: int) -> bool:
        """A spreadsheet pads a title with empty cells, so those count only in a row that starts with numbers."""
        cells = [cell for cell in islice(row.split(self._separator, _MAX_COLUMNS), _MAX_COLUMNS) if cell.strip()]
        return len(cells) >= fewest or (row.count(self._separator) >= fewest - 1 and all(map(is_number, cells)))

    def _even_width(self) -> int:
        """Separators at the ends of rows may come and go. A row that lacks or adds values is broken."""
        separator = self._separator
        counts = [row.count(separator) for row in self._rows]
        usual = sorted(counts)[(len(counts) - 1) // 2]
        if usual >= _MAX_COLUMNS:
            raise self._source.error(f"has more than {_MAX_COLUMNS} columns. It needs one row for each frame.")
        trailing = all(
            row.rstrip().endswith(separator) for row, count in zip(self._rows, counts, strict=True) if count == usual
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


def _separator(rows: list[str]) -> str:
    """Commas can be decimal marks, so any other separator that is about as frequent wins."""
    text = re.sub(r'"[^"]*"', "", " ".join(rows))
    commas, start = text.count(","), text[:2000]
    for separator in ";\t|":
        if 2 * text.count(separator) > commas and not (
            separator == "\t" and re.search(r"\d +-?\d+([.,]\d+)? +-?\d", start)
        ):
            return separator
    return "," if commas and not re.search(r"\d,\d+ +-?\d+,\d+ +-?\d", start) else " "


def _single_spaced(row: str) -> str:
    return _SPACES.sub(" ", row).strip() if "  " in row or "\t" in row else row.strip()
