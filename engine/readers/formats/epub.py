"""Reads an EPUB's chapters in reading order."""

import posixpath
from collections.abc import Iterator, Mapping
from urllib.parse import unquote
from xml.etree import ElementTree

from engine.readers.containers import Entry
from engine.readers.decoding import decode
from engine.readers.document import Batches, FileError, Reading
from engine.readers.formats.html import html_paragraphs
from engine.readers.formats.prose import book_messages

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_FRONT_PAGES = ("toc", "cover", "title-page", "copyright-page", "colophon", "index", "loi")


def find_folders(files: Mapping[str, Entry]) -> set[str]:
    return {path.removesuffix(_CONTAINER) for path in files if f"/{path}".endswith(f"/{_CONTAINER}")}


def read_folder(files: Mapping[str, Entry], reading: Reading) -> Batches:
    reading.format = "epub"
    return book_messages(_paragraphs(files, reading), reading)


def _paragraphs(files: Mapping[str, Entry], reading: Reading) -> Iterator[list[str]]:
    chapters = _chapters(files, reading)
    if _ENCRYPTION in files:
        # Books without DRM list their obfuscated fonts here too.
        references = _xml(files, _ENCRYPTION).iterfind(".//{*}CipherReference")
        if not {unquote(reference.get("URI", "")) for reference in references}.isdisjoint(chapters):
            raise FileError("is locked with DRM. Use a copy without DRM.")
    for chapter in chapters:
        yield from html_paragraphs(decode(_part(files, chapter).blocks()), reading)


def _chapters(files: Mapping[str, Entry], reading: Reading) -> list[str]:
    root = _xml(files, _CONTAINER).find(".//{*}rootfile")
    package_path = "" if root is None else root.get("full-path", "")
    package = _xml(files, package_path)

    def target(element: ElementTree.Element) -> str:
        return posixpath.normpath(
            posixpath.join(posixpath.dirname(package_path), unquote(element.get("href", "")))
        )

    items = {item.get("id"): item for item in package.iterfind(".//{*}manifest/{*}item")}
    # A reference with a #fragment matches no path, rightly: the rest of that file may be story.
    guide = package.iterfind(".//{*}guide/{*}reference")
    front = {target(reference) for reference in guide if reference.get("type") in _FRONT_PAGES}
    chapters = []
    for reference in package.iterfind(".//{*}spine/{*}itemref"):
        item = items.get(reference.get("idref"))
        if item is None or "html" not in item.get("media-type", "html"):
            continue
        if target(item) in front or "nav" in item.get("properties", "").split():
            reading.skipped["cover, contents and copyright pages"] += 1
        else:
            chapters.append(target(item))
    return list(dict.fromkeys(chapters))


def _part(files: Mapping[str, Entry], path: str) -> Entry:
    if path not in files:
        raise FileError(f"is a damaged EPUB: it lacks {path[:80] or 'a package file'}. Get a whole copy.")
    return files[path]


def _xml(files: Mapping[str, Entry], path: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(_part(files, path).whole())
    except ElementTree.ParseError, ValueError, LookupError:
        raise FileError(f"is a damaged EPUB: its {path[:80]} is not XML. Get a whole copy.") from None
