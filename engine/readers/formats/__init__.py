"""The list of formats. Each is a module of this package, imported when it is first tried."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

# Formats of one file, in the order in which they are tried, under the name that a user can ask for.
# Each module has `matches(file: TextFile) -> bool` and `read(file, reading) -> Batches`.
TEXT_FORMATS = {
    "json": ("markovify", "json"),
    "subtitles": ("subtitles",),
    "html": ("html",),
    "discord-txt": ("discord_txt",),
    "csv": ("csv",),
    "log": ("chat_log",),
    "whatsapp": ("whatsapp",),
    "discord-pasted": ("discord_pasted",),
    "lyrics": ("lyrics",),
    "aozora": ("aozora",),
    "script": ("script",),
    "markdown": ("markdown",),
    "prose": ("prose",),
    "lines": ("lines",),
}
BY_SUFFIX = {".md": "markdown", ".markdown": "markdown"}  # Markdown can start with anything
# Formats of many files. Each module has `find_folders(files) -> set[str]`, whose paths are "" or end
# in a slash, and `read_folder(files, reading) -> Batches`.
FOLDER_FORMATS = ("epub", "discord_package", "slack_export", "meta_archive", "twitter_archive")

FORMATS = ("auto", *TEXT_FORMATS)


def modules(names: tuple[str, ...]) -> Iterator[ModuleType]:
    return (import_module(f"{__name__}.{name}") for name in names)
