"""Bans, blocks, the audit log, and members' rights."""

import json
import time

import pytest

from engine.chain.bans import BanList, Bans
from engine.text.slurs import slurs
from tests.library.helpers import stored_bytes

DISGUISES = """zorblats Zorblat's Z0RBLAT zörblat zorblaaat z.o.r.b.l.a.t z-o-r-b-l-a-t zоrblаt
    ｚｏｒｂｌａｔ zor\u200dblat"""


@pytest.fixture
async def learning(server):
    await server.prefix("learn", "on")
    return server


@pytest.mark.parametrize("word", [*DISGUISES.split(), "z o r b l a t", "zor**bl**at"])
async def test_a_ban_holds_against_disguises(server, word):
    await server.train(f"we saw the {word} near home\nwe saw the zorblatoid raven near home".encode())
    await server.prefix("ban", "zorblat")
    said = await server.prefix("say", "we saw", n=10, copies="yes")
    assert "zorblatoid" in said and word not in said.replace("zorblatoid", "")


def test_a_ban_spares_words_that_only_hold_it():
    bans = Bans(BanList(frozenset({"ass", "cunt", "hell"}), frozenset({"zorb"})))
    assert bans.allow("as a class we assess Scunthorpe, hello, absorb, he'll")
    assert not any(map(bans.allow, ["asses", "a$$", "Zorbing", "z0rbs"]))


async def test_a_list_and_a_prefix_are_banned_and_shown_only_in_private(server):
    await server.train()
    assert "3 phrases" in await server.prefix(
        "ban", upload=("list.txt", "\ufeffqueen\r\nthe key, rav*\r\n".encode())
    )
    said = await server.prefix("say", n=10)
    assert not any(word in said.lower() for word in ("queen", "raven", "the key"))
    assert "queen" not in await server.prefix("ban")
    assert "queen" in await server.slash("ban") and server.last.ephemeral


async def test_slurs_are_silent_unless_the_server_chooses_otherwise(server):
    slur = max(slurs(), key=lambda each: (each.isalpha(), each))
    await server.train(f"damn that {slur} there".encode())
    assert slur not in await server.prefix("say", "damn")
    await server.prefix("settings", by=server.owner, slurs="yes")
    assert slur in await server.prefix("say", "damn")


async def test_a_banned_member_neither_teaches_nor_commands(learning):
    await learning.bob.send(learning.channel, "earlier words")
    await learning.prefix("ban", learning.bob.mention)
    offer = learning.last
    await learning.bob.send(learning.channel, "later words")
    assert await learning.prefix("say", by=learning.bob) is None
    assert await learning.knows("earlier") and not await learning.knows("later")
    await learning.admin.click(offer, label="Erase what they taught")
    assert not await learning.knows("earlier")
    assert "optin" in await learning.prefix("optout", by=learning.bob)


async def test_forgetting_a_phrase_keeps_its_messages_out_and_stores_no_phrase(learning, do, tmp_path):
    await learning.alice.send(learning.channel, "the Purple Walrus sings")
    await learning.alice.send(learning.channel, "the purple sky")
    assert "Erased 1 message" in await do(
        "forget", text='"purple walrus"' if do == learning.prefix else "purple walrus"
    )
    await learning.prefix("train history")
    assert await learning.knows("sky") and not await learning.knows("sings")
    assert b"alrus" not in stored_bytes(tmp_path)


async def test_keep_erases_chat_past_an_age_and_no_book(learning, monkeypatch):
    await learning.train()
    await learning.alice.send(learning.channel, "fading words")
    await learning.library.learner.flush()
    later = max(time.time(), learning.last.created_at.timestamp()) + 91 * 86400
    monkeypatch.setattr("bot.services.retention.time.time", lambda: later)
    await learning.prefix("settings", keep="90d")
    assert await learning.knows("raven") and not await learning.knows("fading")


async def test_talk_and_the_users_role(learning):
    mention = f"{learning.bot.user.mention} hello"
    await learning.prefix("settings", talk="commands")
    assert await learning.send(mention) is None and await learning.prefix("say")
    await learning.prefix("settings", talk="no")
    assert await learning.prefix("say") is None
    await learning.alice.send(learning.channel, "still learning")
    assert await learning.knows("still")
    await learning.prefix("settings", talk="yes", users=learning.guild.create_role("Fans"))
    assert "role to use me" in await learning.prefix("say", by=learning.alice)


async def test_the_audit_log_names_no_phrase_and_no_hidden_channel(server):
    log, staff = (server.guild.create_text_channel(name) for name in ("log", "staff"))
    await server.hide(staff)
    await server.prefix("settings", by=server.owner, log=log)
    await server.train(name="plans.txt")
    await server.prefix("ban", "walrus", at=staff)
    await server.prefix("forget", text="raven")
    entries = "\n".join(each.content for each in log.history())
    assert all(
        word in entries
        for word in (server.admin.mention, server.channel.mention, "trained", "banned", "erased")
    )
    assert not any(word in entries for word in ("walrus", "raven", str(staff.id), "staff"))


async def test_mydata_is_private_and_only_ones_own(learning):
    await learning.alice.send(learning.channel, "my own words")
    await learning.bob.send(learning.channel, "other words")
    await learning.slash("mydata", by=learning.alice)
    assert learning.last.ephemeral
    assert (
        "direct message" in await learning.prefix("mydata", by=learning.alice)
        and not learning.last.attachments
    )
    (file,) = learning.alice.user.dm_channel.last_message.attachments
    assert [each["text"] for each in json.loads(await file.read())["messages"]] == ["my own words"]


async def test_optout_imitation_forbids_only_that(learning):
    await learning.alice.send(learning.channel, "my own words")
    await learning.prefix("optout", "imitation", by=learning.alice)
    assert await learning.knows("own")
    for typed in ("{0}", "from={0}", "scene {0} {0}"):
        assert "nothing from that member" in await learning.send(
            "!markov " + typed.format(learning.alice.mention)
        )
