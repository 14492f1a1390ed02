"""A user's CSV or TSV file. `csv.reader` splits the cells; we find the header and what is data."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ._checks import Array
from ._mappings import nearest

MAX_CELLS = 100_000_000
_MAX_BYTES = 2_500_000_000  # the most cells, each with 17 digits
_MAX_COLUMNS = 200_000
_TOO_LARGE = f"a table may have at most {MAX_CELLS:,} cells, {_MAX_COLUMNS:,} columns and 2.5 GB"
_MAX_TITLE = 200  # rows above the header
_BATCH = 100_000  # cells are held as text at a time; the first batch settles the decimal mark
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
_WORDS = dict.fromkeys(_MISSING, np.nan) | {"TRUE": 1, "True": 1, "FALSE": 0, "False": 0}
_NOT_UTF8 = "this is not text in UTF-8; unpack it if it is compressed, and save it as CSV UTF-8"
_NUMBER = re.compile(r"[+\-\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)? *")
_NEGATIVE = re.compile(r"-[\d.,]+")
_THOUSANDS = re.compile(r"[+\-\u2212]?[1-9]\d{0,2}[.,]\d{3} *")
_SUBJECT = re.compile(r"(sample|subject|patient|participant|row)[ _.]?(id|names?|no\.?|number)?")
_SERIAL = re.compile(r"|(.*[ _.])?id|names?|no\.|number|index|unnamed: 0")


class SampleTable(NamedTuple):
    """A table with a row for each sample."""

    X: Array
    y: np.ndarray
    identifiers: list[str]  # the columns that name or number the rows, and were left out
    features: list[str]  # the names of the columns of X


class Statistics(NamedTuple):
    """One column of numbers, such as a t-statistic for each feature."""

    t: Array
    missing: int  # rows that had none, and were left out


def read_samples(path: Path | str, label: str, ignore: Sequence[str] = ()) -> SampleTable:
    """The features and the column `label`, less row identifiers and the columns in `ignore`."""
    table = _Table(Path(path), label)
    unwanted = {table.wanted, *(_position(table.names, name) for name in ignore)}
    columns = [j for j in range(len(table.names)) if j not in unwanted]
    X = table.read(columns)
    y = np.array([unicodedata.normalize("NFC", cell.strip()) for cell in table.labels])
    if (unlabelled := np.flatnonzero(np.isin(y, _MISSING))).size:
        raise ValueError(f"line {table.lines[unlabelled[0]]} has no label; fill it in or delete it")
    if len(set(y)) == 1 and "\ufffd" in y[0]:  # Two words in a code page can be garbled alike.
        raise ValueError(_NOT_UTF8)
    kept = np.array([not table.is_identifier(j, X[:, k]) for k, j in enumerate(columns)])
    if not kept.any():
        raise ValueError(f"there is no column of numbers beside {label!r:.60}")
    table.require_numbers(np.compress(kept, columns), "; if it is no feature, list it in 'ignore'")
    names = np.array(table.names, object)[columns]
    X = np.compress(kept, X, axis=1)
    return SampleTable(X, y, [name for name in names[~kept] if name], list(names[kept]))


def read_statistics(path: Path | str, name: str) -> Statistics:
    """The numbers in the column `name`."""
    table = _Table(Path(path), name)
    values = table.read([table.wanted])[:, 0]
    table.require_numbers([table.wanted], "")
    if np.isnan(values).all():
        raise ValueError(f"the column {name!r:.60} is empty")
    return Statistics(values[~np.isnan(values)], int(np.isnan(values).sum()))


class _Table:
    """The table whose header is the first row that has `name` as a cell."""

    def __init__(self, path: Path, name: str) -> None:
        self._delimiter, self.names, rows = _header(path, name)
        others = list(filter(None, self.names[1:]))
        like_values = len(set(others)) < len(others) / 2 or any(map(_NEGATIVE.fullmatch, others))
        if _position(self.names, name) == 0 and like_values:
            raise ValueError(f"{name!r:.60} is a row, not a column: the table is transposed")
        comment = max(2, len(self.names))  # A row that starts with # is one if it has fewer cells.
        rows = ((n, cells) for n, cells in rows if cells[0][:1] != "#" or len(cells) >= comment)
        if not (first := next(rows, None)):
            raise ValueError("there are no rows under the header")
        if len(first[1]) == len(self.names) + 1:  # R's write.table gives row names no heading.
            self.names = ["", *self.names] if first[1][-1] else [*self.names, ""]
        self._rows = chain([first], rows)
        self.wanted = _position(self.names, name)
        self.labels: list[str] = []  # the cells of that column
        self.lines: list[int] = []  # where each row ends
        # For each column, the cells that are no finite number, and the first line that holds each.
        self._words: dict[int, dict[str, int]] = defaultdict(dict)

    def read(self, columns: list[int]) -> Array:
        """Those columns as floats, with NaN for a missing value and infinity for a word."""
        width, parts, mark = len(columns), [], ""
        rows = self._checked_rows(sorted({*range(len(self.names))} - {*columns}, reverse=True))
        worded: set[int] = set()
        while batch := list(islice(rows, 1 + _BATCH // len(self.names))):
            mark = mark or _decimal_mark([*chain(*batch)], width, self._delimiter)
            held = {(i, k): row[k] for k in worded for i, row in enumerate(batch)}
            for i, k in held:  # A column of names must not slow down the rest.
                batch[i][k] = "inf"
            values = _plain_numbers(batch, mark)
            for i, k in np.argwhere(np.isinf(values)).tolist():
                cell = held.get((i, k), batch[i][k])
                values[i, k] = _number(cell, mark)
                if abs(values[i, k]) == np.inf:
                    worded.add(k)
                    self._words[columns[k]].setdefault(cell, self.lines[i - len(batch)])
            parts.append(values)
        return np.concatenate(parts)

    def is_identifier(self, j: int, values: Array) -> bool:
        """Whether column j names or numbers the rows. In a sorted table, a number gives away y."""
        name, words = self.names[j].casefold(), self._words[j]
        if len(words) == len(values) and (j == 0 or all(word[0].isalpha() for word in words)):
            return True
        if (np.floor(values) < values).any():  # Fractions are measurements, whatever their name.
            return False
        values = np.where(np.isinf(values), np.nan, values)
        steps = np.diff(np.sort(values))
        named = _SUBJECT.fullmatch(name) or (_SERIAL.fullmatch(name) and steps.all())
        return bool(named or (np.diff(values) > 0).all() or (steps == 1).all())

    def require_numbers(self, columns: Iterable[int], advice: str) -> None:
        """Refuse the first word in those columns."""
        for j in columns:
            for word, line in self._words[j].items():
                if re.fullmatch(r"[-+\d][\d.,'\s]+", word):
                    advice = "; use one decimal mark throughout, and no mark for thousands"
                place = f"line {line}, column {self.names[j]!r:.60}"
                raise ValueError(f"{place}: {word!r:.40} is not a finite number{advice}")

    def _checked_rows(self, unwanted: list[int]) -> Iterator[list[str]]:
        width = len(self.names)
        for line, cells in self._rows:
            if len(cells) != width:
                raise ValueError(f"line {line} has {len(cells):,} cells, and the header {width:,}")
            if self.wanted and cells[0].casefold() in ("total", "totals", "grand total"):
                raise ValueError(f"line {line} is a row of totals; delete it")
            self.lines.append(line)
            self.labels.append(cells[self.wanted])
            if len(self.lines) * width > MAX_CELLS or width > _MAX_COLUMNS:
                raise ValueError(_TOO_LARGE)
            for j in unwanted:
                del cells[j]
            yield cells


def _rows(path: Path, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of its last line."""
    # Only names can hold a byte that is not UTF-8, so it is replaced and not refused.
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise ValueError(f"a quotation mark is astray by line {reader.line_num}") from error


def _header(path: Path, name: str) -> tuple[str, list[str], Iterator[tuple[int, list[str]]]]:
    """The delimiter, the columns' names, and the rows under them."""
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(_TOO_LARGE)
    widest: list[str] = []
    for delimiter in "\t;, ":
        rows = _rows(path, delimiter)
        with suppress(ValueError):  # Under the wrong delimiter, quotation marks make no sense.
            for _, cells in islice(rows, _MAX_TITLE):
                names = [cell.strip() for cell in cells]
                if name.strip().casefold() in map(str.casefold, names):
                    return delimiter, names, rows
                widest = max(widest, names, key=len)
    if not widest or re.search("[\0\ufffd]", "".join(widest)):
        raise ValueError(_NOT_UTF8 if path.stat().st_size else "the file is empty")
    return delimiter, widest, rows  # `_position` will say that the name is not there.


def _position(names: list[str], name: str) -> int:
    """The one column called `name`: in that letter case if there is one, otherwise in any."""
    name = name.strip()
    exact = [j for j, other in enumerate(names) if other == name]
    found = exact or [j for j, other in enumerate(names) if other.casefold() == name.casefold()]
    if not found:
        advice = nearest(name, names) or f" among {names[:4]!r:.120}; is the table transposed?"
        raise ValueError(f"no column is named {name!r:.60}{advice}")
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are named {name!r:.60}")
    return found[0]


def _plain_numbers(rows: list[list[str]], mark: str) -> Array:
    """All the cells as floats, twice as fast as `float` gives them; all infinite if any is not."""
    from pandas import read_csv  # Only a file needs pandas.

    text = io.BytesIO("\n".join([*map("\n".join, rows), ""]).encode())
    shape = (len(rows), len(rows[0]))
    layout = {"header": None, "sep": "\t", "skip_blank_lines": False, "low_memory": False}
    with suppress(TypeError, ValueError):
        found = read_csv(text, decimal=mark, na_values=_MISSING, keep_default_na=False, **layout)
        return found.to_numpy().astype(float, casting="safe").reshape(shape)
    return np.full(shape, np.inf)


def _number(cell: str, mark: str) -> float:
    """The number in one cell: NaN if it is missing, and infinity if it is a word."""
    plain = cell.strip().replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(plain) and ("." if mark == "," else ",") not in plain:
        return float(plain.replace(",", "."))
    return _WORDS.get(plain, np.inf)


def _decimal_mark(cells: list[str], width: int, delimiter: str) -> str:
    """A comma if a number has one. Either mark is refused where it may as well mark thousands."""
    numbers = {i: cell for i, cell in enumerate(cells) if _NUMBER.fullmatch(cell)}
    mark = "," if any("," in cell for cell in numbers.values()) else "."
    marked = {i: cell for i, cell in numbers.items() if mark in cell}
    if (mark, delimiter) != (".", ",") and all(map(_THOUSANDS.fullmatch, marked.values())):
        # Where a whole column is marked, the two readings differ only in its unit.
        unmarked = {i % width for i, cell in numbers.items() if i not in marked and cell != "0"}
        for cell in (cell for i, cell in marked.items() if i % width in unmarked):
            raise ValueError(f"{cell!r} may show decimals or thousands; save as CSV, like 1234.5")
    return mark
