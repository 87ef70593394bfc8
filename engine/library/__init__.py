"""The one door for the bot and the trainer: chains by key, in step with the store, within a memory budget."""

lazy from engine.library.compilation import compile_all, is_compiled, load_kernels
lazy from engine.library.library import Library, open_library
lazy from engine.library.maintenance import Maintenance
lazy from engine.library.voice import AsyncVoice, Listener, Source
lazy from engine.store.backup import back_up, encrypt, is_sqlite_file, restore
lazy from engine.store.blocks import File
lazy from engine.store.chains import EVERYWHERE
lazy from engine.store.channels import UNSET, ChannelStore, Record
lazy from engine.store.database import Database
lazy from engine.store.events import DeleteEvent, MessageEvent
lazy from engine.store.files import Upload
lazy from engine.store.migrate import open_database
lazy from engine.store.sources import Kept

__all__ = [
    "EVERYWHERE",
    "UNSET",
    "AsyncVoice",
    "ChannelStore",
    "Database",
    "DeleteEvent",
    "File",
    "Kept",
    "Library",
    "Listener",
    "Maintenance",
    "MessageEvent",
    "Record",
    "Source",
    "Upload",
    "back_up",
    "compile_all",
    "encrypt",
    "is_compiled",
    "is_sqlite_file",
    "load_kernels",
    "open_database",
    "open_library",
    "restore",
]
