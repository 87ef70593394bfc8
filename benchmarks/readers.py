"""Times every reader on a small and a ten times larger file, and prints a Markdown table.

    python -m benchmarks.readers DATA_FOLDER

The files are made from the paragraphs of DATA_FOLDER/novels. Each is read in a process of its own,
after a tiny file has loaded the libraries, so memory is what reading adds to that process's peak.
"""

import argparse
import csv
import gzip
import io
import json
import re
import resource
import sys
import tempfile
import textwrap
import time
import zipfile
from collections.abc import Callable
from html import escape
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import row
from engine.readers import read_path

SMALL = 5_000  # texts in the small file
FIRST_ID = 661720242585600000
AUTHOR = "300000000000000001"
DATE = "2020-01-15T12:00:00+00:00"


def prose(texts: list[str]) -> str:
    wrapped = {text: textwrap.fill(text, 70) for text in set(texts)}
    return "\n\n".join(wrapped[text] for text in texts)


def markdown(texts: list[str]) -> str:
    return "".join(f"## Part\n\n**So.** {text} [See](https://example.com).\n\n" for text in texts)


def html(texts: list[str]) -> str:
    return "<html><body>" + "".join(f"<p>{escape(text)}</p>\n" for text in texts) + "</body></html>"


def endless_line(texts: list[str]) -> str:
    return re.sub("[^a-z]+", " ", " ".join(texts).lower())


def discord_json(texts: list[str]) -> str:
    author = {"id": AUTHOR, "name": "ann", "discriminator": "0000", "isBot": False, "roles": []}
    common = {"type": "Default", "timestamp": DATE, "author": author, "attachments": [], "mentions": []}
    messages = [{"id": str(FIRST_ID + n), **common, "content": text} for n, text in enumerate(texts)]
    return json.dumps({"guild": {"id": "1"}, "messages": messages}, indent=2)


def discord_csv(texts: list[str]) -> str:
    header = ["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"]
    return _table([header, *([AUTHOR, "ann", DATE, text, "", ""] for text in texts)])


def discord_txt(texts: list[str]) -> str:
    rule = "=" * 62
    body = "".join(f"[1/15/2020 12:00 PM] ann\n{text}\n\n\n" for text in texts)
    return f"{rule}\nGuild: A\nChannel: b\n{rule}\n\n{body}{rule}\nExported {len(texts)} message(s)\n{rule}\n"


def telegram(texts: list[str]) -> str:
    common = {"type": "message", "date_unixtime": "1579089600", "from": "Ann"}
    return json.dumps({"messages": [{"id": n, **common, "text": text} for n, text in enumerate(texts)]})


def package(texts: list[str]) -> bytes:
    records = [{"ID": FIRST_ID + n, "Timestamp": DATE, "Contents": text} for n, text in enumerate(texts)]
    channels = {f"Messages/c{n}/messages.json": json.dumps(records[n::10]) for n in range(10)}
    return _zip({"Account/user.json": json.dumps({"id": AUTHOR}), **channels})


def epub(texts: list[str]) -> bytes:
    items = "".join(f'<item id="c{n}" href="{n}.xhtml"/>' for n in range(10))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(10))
    return _zip(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
            "book.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"{n}.xhtml": html(texts[n::10]) for n in range(10)},
        }
    )


def _table(rows: list[list[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def _zip(files: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


# Each input, with the format that it must be recognised as.
INPUTS: dict[str, tuple[str, Callable[[list[str]], str | bytes]]] = {
    "Wrapped prose": ("prose", prose),
    "Markdown": ("markdown", markdown),
    "HTML": ("html", html),
    "EPUB": ("epub", epub),
    "Lines": ("lines", lambda texts: "\n".join(endless_line([text]) for text in texts)),
    "Endless line": ("lines", endless_line),
    "DiscordChatExporter JSON": ("discord-json", discord_json),
    "DiscordChatExporter CSV": ("discord-csv", discord_csv),
    "DiscordChatExporter TXT": ("discord-txt", discord_txt),
    "Discord data package": ("discord-package", package),
    "claabs JSON": ("claabs", lambda texts: json.dumps([{"message": text} for text in texts], indent=4)),
    "Telegram": ("telegram", telegram),
    "WhatsApp": ("whatsapp", lambda texts: "".join(f"1/15/20, 12:00 - Ann: {text}\n" for text in texts)),
    "JSON Lines": ("jsonl", lambda texts: "\n".join(json.dumps({"text": text}) for text in texts)),
    "CSV": ("csv", lambda texts: _table([["name", "text"], *(["ann", text] for text in texts)])),
    "Prose in gzip": ("prose", lambda texts: gzip.compress(prose(texts).encode(), 1)),
    "Prose in zip": ("prose", lambda texts: _zip({"book.txt": prose(texts)})),
}


def measure(path: Path, format: str) -> tuple[float, float]:
    """The best of three times in seconds, and the megabytes added to the peak."""
    precompile = path.with_name("warm-up.gz")
    precompile.write_bytes(gzip.compress('[{"text": "café"}]'.encode()))
    _read(precompile, "json")
    before = _peak_mb()
    return min(_read(path, format) for _ in range(3)), _peak_mb() - before


def _read(path: Path, format: str) -> float:
    start = time.perf_counter()
    for document in read_path(path):
        if document.format != format:
            raise RuntimeError(f"{format} was read as {document.format}")
        for _ in document.messages:
            pass
    return time.perf_counter() - start


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time every reader on a small and a large file.")
    parser.add_argument("data", type=Path, help="a folder that holds novels/")
    novels = read_path(parser.parse_args().data / "novels")
    # A process inherits its parent's peak, so the workers come from a server started while this is small.
    with (
        get_context("forkserver").Pool(1, maxtasksperchild=1) as pool,
        tempfile.TemporaryDirectory() as folder,
    ):
        texts = [message.text for novel in novels for message in novel.messages if len(message.text) < 400]
        small = list(islice(cycle(texts), SMALL))
        row("Input", "Small, MB", "ms", "Memory, MB", "Large, MB", "ms", "Memory, MB", "Time ratio")
        row("---", *["---:"] * 7)
        path = Path(folder, "input")
        for name, (format, write) in INPUTS.items():
            cells, times = [], []
            for content in (write(small), write(small * 10)):
                size = path.write_bytes(content.encode() if isinstance(content, str) else content)
                seconds, memory = pool.apply(measure, (path, format))
                cells += [f"{size / 1e6:.1f}", f"{seconds * 1000:.0f}", f"{memory:.0f}"]
                times.append(seconds)
            row(name, *cells, f"{times[1] / times[0]:.1f}")


if __name__ == "__main__":
    main()
