import io
import time
from pathlib import Path

from engine.keys import ChainKey
from engine.readers import read_stream
from engine.selection import Selection
from engine.store.events import MessageEvent

CHANNEL, GUILD = 500, 9
KEY = ChainKey.of_channel(CHANNEL)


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
    return await library.train(key_of(key), read_stream(io.BytesIO(text.encode()), name, format), **options)


async def known(library, key=CHANNEL):
    return set(await library.voice(Selection.of(key_of(key))).complete(""))


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in Path(folder).glob("*.db*"))
