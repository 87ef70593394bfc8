import asyncio
import json
import random
import re

import pytest

from engine.errors import NoChainError, NoVectorsError, UnknownWordError, UserError
from engine.library.library import open_library
from engine.library.maintenance import Maintenance
from engine.options import Criteria, Request
from engine.selection import Selection
from engine.store.events import DeleteEvent
from engine.vectors.recipe import Recipe
from tests.corpora import topical
from tests.library.helpers import CHANNEL, GUILD, KEY, hear, heard, known, stored_bytes, train, voice_of

QUICK = Recipe(dimensions=16, epochs=3, seed=1)


def export(*messages):
    listed = [
        {"id": str(number), "type": "Default", "timestamp": "2020-01-01T00:00:00+00:00", "content": text}
        | {"author": {"id": str(author), "name": "x", "isBot": False}}
        for number, text, author in messages
    ]
    return json.dumps({"guild": {}, "channel": {}, "messages": listed})


async def test_erased_text_leaves_every_byte(tmp_path):
    rng, left = random.Random(1), {}
    async with open_library(f"sqlite:///{tmp_path}/a.db") as library:
        for turn in range(8):
            fresh = {number: rng.randint(1, 30) for number in range(turn * 1000 + 1, turn * 1000 + 1001)}
            pad = "pad " * rng.randint(0, 60)
            await hear(
                library, *(heard(n, f"{pad}zq{n}x", author + 100 * turn) for n, author in fresh.items())
            )
            left |= {number: author + 100 * turn for number, author in fresh.items()}
            await library.prepare(KEY)
            if turn % 2:
                author = rng.choice(list(left.values()))
                await library.forget.opt_out(author)
                left = {number: own for number, own in left.items() if own != author}
            else:
                gone = rng.sample(sorted(left), len(left) // 2)
                await hear(library, *(DeleteEvent(CHANNEL, number) for number in gone))
                left = {number: left[number] for number in left.keys() - gone}
                await Maintenance(library).scrub()
            if turn == 4:
                await library.database.reclaim(always=True)
            assert {int(number) for number in re.findall(rb"zq(\d+)x", stored_bytes(tmp_path))} == left.keys()
        await library.forget.everything([KEY])
        assert b"zq" not in stored_bytes(tmp_path)


async def test_a_snapshot_built_before_an_opt_out_is_not_stored_after_it(tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path}/a.db"
    async with open_library(url) as bot, open_library(url) as other:
        await hear(bot, heard(1, "zqsecret", 1), heard(2, "plain", 2))
        save = bot.snapshots._save

        async def save_late(*arguments):
            await other.forget.opt_out(1)
            await save(*arguments)

        monkeypatch.setattr(bot.snapshots, "_save", save_late)
        await bot.prepare(KEY)
        assert b"zqsecret" not in stored_bytes(tmp_path)
        assert await known(bot) == {"plain"}


async def test_an_opt_out_holds_in_every_process_chain_and_later_training(library, database_url):
    await hear(library, heard(1, "secret"), heard(2, "secret", chain=501), heard(3, "plain", 2))
    assert await known(library) == {"secret", "plain"}
    async with open_library(database_url) as other:
        assert await other.forget.opt_out(1) == 2
    library.learner.submit(heard(4, "later", age=0))
    assert await known(library) == {"plain"}
    (file,) = await train(library, CHANNEL, export((5, "exported", 1), (6, "fine", 2)), "e.json", "auto")
    assert file.skipped["opted out or forgotten"] == 1
    assert await library.forget.opt_in(1)
    await hear(library, heard(1, "secret"), heard(7, "back", age=0))
    assert await known(library) == {"plain", "fine", "back"}


async def test_a_stale_page_of_history_brings_nothing_back(library):
    await library.learner.begin_history(CHANNEL, GUILD)
    await hear(library, DeleteEvent(CHANNEL, 1), heard(2, "edited", revision=5), heard(3, "", revision=5))
    await hear(library, heard(1, "deleted"), heard(2, "original"), heard(3, "emptied"), heard(4, "kept"))
    assert await known(library) == {"edited", "kept"}


async def test_forget_by_time_file_and_thread(library):
    await hear(
        library, heard(1, "old", age=9000), heard(2, "recent"), heard(3, "threaded", age=9000, channel=77)
    )
    assert await library.forget.messages([KEY], Criteria(seconds=7200)) == 1
    await train(library, CHANNEL, "bookish", "Book.txt")
    await hear(library, heard(2, "recent"))
    assert await known(library) == {"old", "threaded", "bookish"}
    with pytest.raises(UserError, match=r"Book\.txt"):
        await library.forget.messages([KEY], Criteria(file="other.txt"))
    assert (
        await library.forget.messages([KEY], Criteria(file="book.txt"))
        == await library.forget.thread(KEY, 77)
        == 1
    )
    assert await known(library) == {"old"}
    assert not (await train(library, CHANNEL, "bookish", "Book.txt"))[0].duplicate


async def test_only_history_that_was_asked_for_undoes_forget_all(library):
    await hear(library, heard(1, "word"))
    await library.forget.everything([KEY])
    _, asked = await library.learner.begin_history(CHANNEL, GUILD)
    await hear(library, heard(1, "word", asked=asked), heard(2, "unasked"))
    assert await known(library) == {"word"}
    await library.forget.everything([KEY])
    await hear(library, heard(1, "word", asked=asked))
    with pytest.raises(NoChainError):
        await known(library)


async def test_a_server_is_erased_alone(library):
    await hear(library, heard(1, "ours"), heard(2, "theirs", chain=501)._replace(guild=10))
    assert await library.forget.server(GUILD) == 1
    assert [listed.key for listed in await library.chains()] == ["#501"]


async def test_an_upload_puts_no_words_in_a_members_mouth(library):
    await train(library, CHANNEL, export((1, "forged", 7), (2, "invented", 7)), "e.json", "auto")
    with pytest.raises(NoChainError):
        await voice_of(library, Selection.of(KEY, member=7)).say(Request())
    await hear(library, heard(1, "real", 7))
    assert (await voice_of(library, Selection.of(KEY, member=7)).say(Request()))[0].text == "real"
    assert await known(library) == {"real", "invented"}
    assert await library.forget.opt_out(7) == 2


async def test_sources_never_show_what_was_erased(library):
    await hear(library, heard(1, "the quick fox ran home"), heard(2, "a slow fox ran away", 2))
    voice = voice_of(library, Selection.of(KEY))
    found = await voice.sources("the quick fox ran away")
    assert [(text, origin.message) for text, origin, _ in found] == [
        ("the quick fox ran", 1),
        ("fox ran away", 2),
    ]
    await hear(library, DeleteEvent(CHANNEL, 1))
    assert [origin.message for _, origin, _ in await voice.sources("the quick fox ran away")] == [2]


async def test_erasure_reaches_the_vectors(tmp_path):
    async with open_library(f"sqlite:///{tmp_path}/a.db") as library:
        await hear(library, *(heard(number, text) for number, text in enumerate(topical(1500), 10)))
        await hear(library, heard(1, "cat zqlynx dog " * 9, 2), heard(2, "cat zqwolf dog " * 9, 3))
        await library.vectors.train(KEY, QUICK)
        voice = voice_of(library, Selection.of(KEY), bans=["DOG"])

        async def neighbours():
            return {word for word, _ in await voice.similar("Cat", 50)}

        assert {"zqlynx", "zqwolf", "fox"} <= await neighbours()
        library.learner.submit(DeleteEvent(CHANNEL, 1))
        assert not {"zqlynx", "dog"} & await neighbours()
        with pytest.raises(UnknownWordError):
            await voice.similar("zqlynx")
        await library.learner.flush()
        await Maintenance(library).scrub()
        assert b"zqlynx" not in stored_bytes(tmp_path)

        await library.forget.opt_out(3)
        assert b"zqwolf" not in stored_bytes(tmp_path)
        with pytest.raises(NoVectorsError):
            await neighbours()
        await Maintenance(library).retrain_vectors()
        assert "fox" in await neighbours()


async def test_vectors_in_training_start_again_after_an_opt_out(library):
    await hear(library, *(heard(number, text) for number, text in enumerate(topical(1500), 10)))
    await hear(library, heard(1, "cat zqlynx dog " * 9, 2))
    loop = asyncio.get_running_loop()

    def opt_out_meanwhile(_):
        asyncio.run_coroutine_threadsafe(library.forget.opt_out(2), loop).result()

    assert "zqlynx" not in (await library.vectors.train(KEY, QUICK, opt_out_meanwhile)).words
