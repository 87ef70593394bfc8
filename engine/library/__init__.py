"""The one door for both front ends: chains by key, in step with the store, within a memory budget."""

lazy from engine.library.library import Library, open_library
lazy from engine.library.voice import AsyncVoice
lazy from engine.store.chains import Origin
lazy from engine.store.channels import ChannelStore, Record
lazy from engine.store.events import DeleteEvent, MessageEvent

__all__ = [
    "AsyncVoice",
    "ChannelStore",
    "DeleteEvent",
    "Library",
    "MessageEvent",
    "Origin",
    "Record",
    "open_library",
]
