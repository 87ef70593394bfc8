"""What each released format version wrote opens whole. Its folder holds the script that wrote it."""

import gzip
import io
from pathlib import Path

import asyncpg
import pytest

from bot.services.preferences import PreferenceBook
from bot.services.voices import Kind, Source, sources_of
from engine.chain.bans import bans_of
from engine.errors import NoChainError
from engine.keys import ChainKey
from engine.library import Upload, open_library, restore
from engine.options import Criteria, Request
from engine.readers import read_stream
from engine.selection import Selection
from tests.library.helpers import hear, heard, key_of, known, voice_of

FOLDER = Path(__file__).with_name("0001")
KEYS = {"plain": None, "encrypted": "a key that is long enough"}


def unpacked(name):
    return gzip.decompress((FOLDER / f"{name}.gz").read_bytes())


@pytest.fixture(params=[(kind, way) for kind in KEYS for way in ("database", "backup")], ids="-".join)
async def upgraded(request, database_url, tmp_path):
    kind, way = request.param
    if way == "database" and database_url.startswith("sqlite"):
        Path(database_url.removeprefix("sqlite:///")).write_bytes(unpacked(f"{kind}.db"))
    elif way == "database":
        connection = await asyncpg.connect(database_url)
        await connection.execute(unpacked(f"{kind}.sql").decode())
        await connection.close()
    async with open_library(database_url, KEYS[kind]) as library:
        if way == "backup":
            (backup := tmp_path / "old.backup").write_bytes(unpacked(f"{kind}.backup"))
            await restore(library.database, backup, False)
            assert backup.read_bytes() == unpacked(f"{kind}.backup")
        yield library


def voice(library, name, **options):
    return voice_of(library, Selection.of(key_of(name)), **options)


async def train_again(library, chain, name, more=b""):
    data = io.BytesIO((FOLDER / name).read_bytes() + more)
    (file,) = await library.train(Upload(ChainKey(chain)), read_stream(data, name))
    return file


async def test_everything_is_there(upgraded):
    counts = {each.key: each.messages for each in await upgraded.chains()}
    assert counts == {"#500": 2, "default": 3, "novel": 8, "server": 7, "words": 2000}
    assert all(word.startswith("cat") for word, _ in await voice(upgraded, "words").similar("cata"))
    assert {each.name for each in await voice(upgraded, "novel").speakers()} == {"Mira", "Tom"}

    await hear(upgraded, heard(3, "a regret"), heard(4, "unwilling words", author=8), heard(5, "fresh"))
    assert await known(upgraded) == {"zebras", "like", "quiet", "mornings", "mail", "today", "fresh"}
    assert "mail kit.orr@example.org today" in [each.text for each in await upgraded.written_by(7)]

    book = PreferenceBook(upgraded.channels)
    await book.load()
    assert book[500].k == 3 and sources_of(book[500].use) == [Source(Kind.CHAIN, "server")]
    assert bans_of(book[500].ban_list).allow("zorblat") and not bans_of(book[500].ban_list).allow("zorb*")


async def test_stored_chat_waits_to_be_shared(upgraded):
    assert await upgraded.unshared_chat() == ["default"]
    with pytest.raises(NoChainError):
        await voice(upgraded, "default", listener=9).say(Request())
    assert await voice(upgraded, "novel", listener=9).say(Request())
    await upgraded.share(ChainKey("default"), [9])
    assert await voice(upgraded, "default", listener=9).say(Request("soup"))
    assert not await voice(upgraded, "default").complete("555")


async def test_training_a_stored_file_again_doubles_nothing(upgraded):
    assert (await train_again(upgraded, "default", "chat.json")).duplicate
    assert (await train_again(upgraded, "novel", "novel.txt", b"It was the end of the day.\n")).messages == 1
    assert (await train_again(upgraded, "server", "script.txt")).renewed
    assert (await upgraded.summary(ChainKey("server"))).messages == 5
    assert {each.name for each in await voice(upgraded, "server").speakers()} == {"Mira", "Ser Old Tom"}


async def test_training_a_script_again_brings_back_nothing_that_was_forgotten(upgraded):
    assert await upgraded.forget.messages([ChainKey("server")], Criteria(text="key to the shed")) == 1
    assert not (await train_again(upgraded, "server", "script.txt")).messages
    assert (await upgraded.summary(ChainKey("server"))).messages == 6
