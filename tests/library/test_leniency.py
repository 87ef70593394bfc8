"""Random speech may lack a large chain's last few messages, and nothing else."""

import pytest

from engine.library import cache, open_library
from engine.options import Request
from engine.selection import Part, Scope, Selection
from engine.store import changes
from engine.store.events import DeleteEvent
from tests.corpora import babble
from tests.library.helpers import CHANNEL, GUILD, KEY, hear, heard, key_of, train

OTHERS = 501, 502
SERVER = Selection((Part(tuple(Scope(key_of(each)) for each in (CHANNEL, *OTHERS)), GUILD),))


@pytest.fixture(params=[Selection.of(KEY), SERVER], ids=["channel", "server"])
async def voice(request, library):
    await train(library, CHANNEL, "\n".join(babble(3000)), guild=GUILD)
    await hear(library, heard(1, "zqfirst", author=5), *(heard(each, "w1", chain=each) for each in OTHERS))
    voice = library.voice(request.param)
    assert await voice.ask(lambda own: own.complete("zq")) == ["zqfirst"]
    return voice


async def sampled(voice):
    return set(await voice.sample(lambda own: own.complete("zq")))


@pytest.mark.parametrize("stored", [False, True])
async def test_a_new_message_waits_until_a_question_needs_it(library, voice, stored):
    library.learner.submit(heard(2, "zqsecond"))
    if stored:
        await library.learner.flush()
    assert await sampled(voice) == {"zqfirst"}
    assert await voice.ask(lambda own: own.complete("zqs")) == ["zqsecond"]
    assert await sampled(voice) == {"zqfirst", "zqsecond"}


async def test_its_new_word_can_start_a_sentence_at_once(library, voice):
    library.learner.submit(heard(2, "zqsecond w1"))
    (said,) = await voice.sample(lambda own: own.say(Request("zqsecond")))
    assert said.text.startswith("zqsecond")


async def test_it_counts_after_half_a_minute(library, voice, monkeypatch):
    await hear(library, heard(2, "zqsecond"))
    later = cache.monotonic() + 31
    monkeypatch.setattr(cache, "monotonic", lambda: later)
    assert "zqsecond" in await sampled(voice)


@pytest.mark.parametrize("stored", [False, True])
async def test_more_than_a_few_count_at_once(library, voice, stored):
    for number in range(2, 30):
        library.learner.submit(heard(number, f"zq{number} is new"))
    if stored:
        await library.learner.flush()
    assert "zq29" in await sampled(voice)


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("event", [DeleteEvent(CHANNEL, 1), heard(1, "w1", author=5, revision=1)])
async def test_a_delete_or_an_edit_never_waits(library, voice, event, stored):
    library.learner.submit(heard(2, "w2"))
    library.learner.submit(event)
    if stored:
        await library.learner.flush()
    assert not await sampled(voice)


async def test_nor_does_another_process_opt_out_or_training(voice, database_url):
    async with open_library(database_url) as other:
        await other.forget.opt_out(5)
        assert not await sampled(voice)
        await train(other, CHANNEL, "zqfile", name="small.txt")
        assert await sampled(voice) == {"zqfile"}


async def test_a_message_that_was_shown_and_then_refused_goes(library, voice, database_url):
    async with open_library(database_url) as other, library.learner._writing:
        library.learner.submit(heard(2, "zqsecret", author=6))
        assert await voice.ask(lambda own: own.complete("zqs"))
        await other.forget.opt_out(6)
    await library.learner.flush()
    assert await sampled(voice) == {"zqfirst"}


async def test_a_members_own_voice_is_exact(library, voice):
    own = library.voice(voice.selection.narrowed(member=5))
    await hear(library, heard(2, "zqsecond", author=5))
    assert await sampled(own) == {"zqfirst", "zqsecond"}


async def test_a_servers_new_messages_come_in_one_query(library, monkeypatch):
    await hear(library, *(heard(each, "w1", chain=each) for each in (CHANNEL, *OTHERS)))
    voice = library.voice(SERVER)
    assert not await sampled(voice)
    await hear(library, *(heard(each + 10, f"zq{each}", chain=each) for each in OTHERS))
    monkeypatch.delattr(changes, "added")
    assert await sampled(voice) == {"zq501", "zq502"}
