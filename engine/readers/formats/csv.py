"""Reads CSV and its relatives: DiscordChatExporter's, a data package's, or any with a text column."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from engine.readers import chat, exporter
from engine.readers.chunks import LINE_BREAKS, chunks
from engine.readers.document import Batches, FileError, NotTextError, Reading
from engine.readers.fields import count_words, find_fields, names_text
from engine.readers.records import Records
from engine.readers.textfile import TextFile

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 12  # how far down the header may be
_LONGEST_ROW = 1 << 22
_BATCH = 500

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))


class _Table(NamedTuple):
    delimiter: str
    header: list[str]
    first_row: int
    sample: list[list[str]]  # the first rows after the header


def matches(file: TextFile) -> bool:
    if file.suffix in (".csv", ".tsv"):
        return True
    table = _by_header(file.raw_head[:16384]) or _by_shape(file.raw_head[:16384])
    if table is None or len(table.header) < 2:
        return False
    if {"AuthorID", "Content"} <= set(table.header) or {"ID", "Timestamp", "Contents"} <= set(table.header):
        return True
    # A line of prose can hold ", text," too, but those after it do not have as many commas.
    rows = [row for row in table.sample if row]
    even = sum(len(row) == len(table.header) for row in rows)
    return even > 0.7 * len(rows) and all(len(name.split()) <= 3 for name in table.header)


def read(file: TextFile, reading: Reading) -> Batches:
    head, blocks = file.raw_head, file.blocks
    if exporter.is_private(file.name, ""):
        raise chat.private_export()
    table = _by_header(head, reading.text_field) or _by_content(head)
    header = table.header
    sample = [dict(zip(header, row, strict=False)) for row in table.sample if any(row)]
    try:
        fields = find_fields(
            sample or [dict.fromkeys(header)], reading.text_field, file.name.rpartition("/")[2]
        )
    except NotTextError as error:
        raise NotTextError(f"{error} If it is no table, choose the format “lines”.", error.reason) from None
    if fields.format not in ("", "claabs"):
        reading.format = fields.format
    text_column, records = header.index(fields.texts[0][0]), Records(reading, fields, sample)
    batch = []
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
        batch.append(dict(zip(header, row, strict=False)))
        if len(batch) >= _BATCH:
            yield records.messages(batch)
            batch = []
    yield records.messages(batch)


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


def _by_header(head: str, asked: str = "") -> _Table | None:
    """The widest of the first rows that names a text column."""
    tables = []
    for delimiter in _DELIMITERS:
        rows = _sample(head, delimiter)
        for number, row in enumerate(rows[:_TITLE_ROWS]):
            # A row of data can hold the word "message" too, but beside numbers or sentences.
            named = not any(cell.isdigit() or cell.count(" ") > 5 for cell in row)
            if named and names_text(row, asked):
                tables.append(_Table(delimiter, row, number + 1, rows[number + 1 :]))
                if len(row) > 1:
                    break
    return max(tables, key=lambda table: len(table.header), default=None)


def _by_shape(head: str) -> _Table | None:
    """A table with a header of short names, whatever they are, and rows that all fit it."""
    table = _by_content(head)
    named = table.first_row == 1 and all(name.isidentifier() for name in table.header)
    return table if named and len(table.sample) > 2 and len(_sample(head, table.delimiter)[0]) > 1 else None


def _by_content(head: str) -> _Table:
    """A table whose header is absent or foreign. Without one, its columns are numbered."""
    delimiter = max(_DELIMITERS, key=lambda delimiter: _even_rows(_sample(head, delimiter)))
    rows = _sample(head, delimiter)
    filled = [row for row in rows if any(row)] or [[""]]
    width = _usual_width(filled) if _even_rows(rows) else 1
    body = [row for row in filled if len(row) >= width]
    words = [sum(count_words(row[column]) for row in body) for column in range(min(width, 200))]
    best = words.index(max(words))
    # A name is shorter than the texts under it.
    has_header = count_words(body[0][best]) <= 2 and words[best] >= 3 * len(body) - 2
    named = has_header and len(set(body[0])) == width
    header = body[0][:width] if named else [str(column + 1) for column in range(width)]
    first = (rows.index(body[0]) if body[0] in rows else 0) + has_header
    return _Table(delimiter, header, first, rows[first:])


def _usual_width(rows: list[list[str]]) -> int:
    widths = [len(row) for row in rows if row]
    return max(widths, key=widths.count, default=0)


def _even_rows(rows: list[list[str]]) -> int:
    """How many rows have the usual number of cells, if nearly all do and there are several cells."""
    width = _usual_width(rows)
    even = sum(len(row) == width for row in rows)
    return even if width > 1 and even >= 0.7 * sum(map(bool, rows)) else 0
