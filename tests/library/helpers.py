import io
import time
from pathlib import Path

from engine.chain.bans import BanList
from engine.keys import ChainKey
from engine.library import Listener, Upload
from engine.readers import read_stream
from engine.selection import Selection
from engine.store.events import MessageEvent

CHANNEL, GUILD = 500, 9
KEY = ChainKey.of_channel(CHANNEL)


class Questions:
    """A library's voice, with each of `Voice`'s methods as a coroutine."""

    def __init__(self, voice):
        self.stats, self.sources, self._ask = voice.stats, voice.sources, voice.ask

    def __getattr__(self, name):
        return lambda *arguments: self._ask(lambda own: getattr(own, name)(*arguments), vectors=True)


def voice_of(library, *selections, bans=(), listener=None):
    listener = listener and Listener(listener)
    return Questions(library.voice(*selections, bans=BanList(frozenset(bans)), listener=listener))


def key_of(chain):
    return ChainKey.of_channel(chain) if isinstance(chain, int) else ChainKey(chain)


def heard(number, text, author=1, chain=CHANNEL, age=10, **more):
    return MessageEvent(
        chain, GUILD, more.pop("channel", chain), number, author, int(time.time()) - age, text, **more
    )


async def hear(library, *events):
    for event in events:
        library.learner.submit(event)
    await library.learner.flush()


async def train(library, key, text, name="file.txt", format="lines", **options):
    return await library.train(
        Upload(key_of(key), **options), read_stream(io.BytesIO(text.encode()), name, format)
    )


async def known(library, key=CHANNEL):
    return set(await voice_of(library, Selection.of(key_of(key))).complete(""))


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in Path(folder).glob("*.db*"))
