"""Reads CSV and its relatives: DiscordChatExporter's, a data package's, or any with a text column."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from engine.messages import Message
from engine.readers.chunks import LINE_BREAKS, chunks
from engine.readers.document import Batches, FileError, NotTextError, Reading
from engine.readers.records import Fields, find_fields, keep_record
from engine.readers.textfile import TextFile
from engine.readers.times import Clock

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 12  # how far down the header may be
_LONGEST_ROW = 1 << 22
_BATCH = 500

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))


class _Table(NamedTuple):
    delimiter: str
    header: list[str]
    fields: Fields
    first_row: int
    sample: list[list[str]]  # the first rows after the header


def matches(file: TextFile) -> bool:
    if file.suffix in (".csv", ".tsv"):
        return True
    table = _by_header(file.raw_head[:16384])
    if table is None or len(table.header) < 2:
        return False
    if table.fields.format.startswith("discord"):
        return True
    # A line of prose can hold ", text," too, but those after it do not have as many commas.
    rows = [row for row in table.sample if row]
    even = sum(len(row) == len(table.header) for row in rows)
    return even > 0.7 * len(rows) and all(len(name.split()) <= 3 for name in table.header)


def read(file: TextFile, reading: Reading) -> Batches:
    head, blocks = file.raw_head, file.blocks
    table = _by_header(head) or _by_content(head)
    if table is None:
        raise NotTextError(
            "is a table with no evident text column. Name that column “text” in its first row, "
            "or choose the format “lines”.",
            "a table with no text column",
        )
    header, fields = table.header, table.fields
    if fields.format.startswith("discord"):
        reading.format = fields.format
    text_column = header.index(fields.text)
    clock = Clock(dict(zip(header, row, strict=False)).get(fields.time or "", "") for row in table.sample)
    batch: list[Message] = []
    for line, row in islice(_rows(blocks, head, table), table.first_row, None):
        if row == header or not any(row):
            continue
        if any(row[len(header) :]):
            if text_column != len(header) - 1:
                raise FileError(
                    f"has more cells on line {line:,} than its header has. "
                    f"Put quotes around text that holds “{table.delimiter}”."
                )
            row[text_column:] = [table.delimiter.join(row[text_column:])]
        keep_record(batch, reading, dict(zip(header, row, strict=False)), fields, clock)
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch


def _rows(blocks: Iterator[str], head: str, table: _Table) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    pending = 0  # characters read for the row in hand

    def whole_lines() -> Iterator[str]:
        nonlocal pending
        start = ""
        for chunk in chunks(blocks, LINE_BREAKS):
            for piece in io.StringIO(chunk, newline="\n"):
                pending += len(piece)
                if pending > _LONGEST_ROW:
                    raise csv.Error("row too long")
                start += piece
                if piece[-1] == "\n":
                    yield start
                    start = ""
        yield start

    # A space after the delimiter is padding if the header has it too, and otherwise part of the text.
    padded = any(f"{table.delimiter} {quote}{table.header[-1]}" in head for quote in ("", '"'))
    reader = csv.reader(
        whole_lines(),
        delimiter=table.delimiter,
        quotechar='"' if _uses_quotes(head, table.delimiter) else None,
        skipinitialspace=padded,
        strict=True,
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line, pending = reader.line_num + 1, 0
    except csv.Error:
        raise FileError(
            f"is truncated or damaged: the row on line {line:,} has a stray quote or never ends. "
            "Repair it, or export it again."
        ) from None


def _uses_quotes(head: str, delimiter: str) -> bool:
    """Tab-separated files often quote nothing, so that a cell can start with a quotation mark."""
    try:
        for _ in csv.reader(io.StringIO(head), delimiter=delimiter, strict=True):
            pass
    except csv.Error as error:
        return delimiter != "\t" or "end of data" in str(error)
    return True


def _sample(head: str, delimiter: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=True), 200))


def _by_header(head: str) -> _Table | None:
    """The widest of the first rows that names a text column."""
    tables = []
    for delimiter in _DELIMITERS:
        rows = _sample(head, delimiter)
        for number, row in enumerate(rows[:_TITLE_ROWS]):
            # A row of data can hold the word "message" too, but beside numbers or sentences.
            named = not any(cell.isdigit() or cell.count(" ") > 5 for cell in row)
            if named and (fields := find_fields(tuple(row))):
                tables.append(_Table(delimiter, row, fields, number + 1, rows[number + 1 :]))
                if len(row) > 1:
                    break
    return max(tables, key=lambda table: len(table.header), default=None)


def _by_content(head: str) -> _Table | None:
    """A table whose header is absent or foreign, if one column has most of the words."""
    delimiter = max(_DELIMITERS, key=lambda delimiter: _even_rows(_sample(head, delimiter)))
    rows = _sample(head, delimiter)
    filled = [row for row in rows if any(row)]
    if not filled:
        return None
    width = _usual_width(filled) if _even_rows(rows) else 1
    body = [row for row in filled if len(row) >= width]
    words = [sum(_words(row[column]) for row in body) for column in range(min(width, 200))]
    best = words.index(max(words))
    if words[best] < 2 * len(body) or any(words[best] < 2 * count for count in sorted(words)[-2:-1]):
        return None
    # A name is shorter than the texts under it.
    has_header = _words(body[0][best]) <= 2 and words[best] >= 3 * len(body) - 2
    header = [str(column) for column in range(width)]
    if has_header and len(set(body[0])) == width:
        header = body[0][:width]
    fields = find_fields(tuple(header), header[best])
    first = rows.index(body[0]) + has_header
    return _Table(delimiter, header, fields, first, rows[first:]) if fields else None


def _usual_width(rows: list[list[str]]) -> int:
    widths = [len(row) for row in rows if row]
    return max(widths, key=widths.count, default=0)


def _even_rows(rows: list[list[str]]) -> int:
    """How many rows have the usual number of cells, if nearly all do and there are several cells."""
    width = _usual_width(rows)
    even = sum(len(row) == width for row in rows)
    return even if width > 1 and even >= 0.7 * sum(map(bool, rows)) else 0


def _words(cell: str) -> int:
    """Counts a few Chinese or Japanese characters as a word."""
    wide = sum(mark >= "\u3040" and mark.isalpha() for mark in cell[:200])
    return sum(word[0].isalpha() for word in cell.split()) + wide // 3
