"""Files as people really have them, each also as Windows would save it."""

import json
import unicodedata
from pathlib import Path

import pytest

from engine.errors import UserError
from engine.messages import Kind
from engine.readers import read_path
from engine.text.commands import is_command
from tests.readers.samples import ANN, BOB, FIRST_ID, discord_json, drain, exported, read, read_all, zipped

CASES = Path(__file__).with_name("cases")
SIX = [
    "the ferry is late again today",
    "I will bring soup and some bread",
    "who has the key to the shed",
    "the shed is open and the soup is cold",
    "we can take the early ferry tomorrow",
    "bring the key and I will wait",
]
CHATS = "wa-de-periods wa-en-periods wa-el wa-fi wa-fr-ca wa-ios-old dce-frca dce-oldfr discord-pasted"
RIGHT = {
    **{f"{name}.txt": SIX for name in CHATS.split()},
    "irc.log": SIX,
    "twitchdownloader.json": SIX,
    "dce-2019.txt": SIX[:2],
    "irc-dated.log": [SIX[0], "I will bring soup", "who has the key"],
    "wa-ios-notice-first.txt": [SIX[0], "I will bring soup\nand some bread", SIX[2], "the shed is open"],
    "wa-mention.txt": ["someone the ferry is late", "ask someone for the key"],
    "slack": ["someone soup & bread in #kitchen here", "see the ferry times first"],
    "messenger": ["I’m at the café already 😂", "Привет, паром опять опаздывает", "don’t wait for me"],
    "twitter-archive": ["soup & bread on the ferry", "who has the key <3"],
    "tweets.csv": ["soup & bread on the ferry", "the ferry is late > an hour", "I <3 the early ferry"],
    "quotes-quoteText.json": [text.capitalize() + "." for text in SIX],
    "lyrics-lyric.csv": ["the ferry is late again", "I will bring the soup", "who has the key now"],
    "lyrics-sections.txt": SIX + SIX[3:],
    "songs.csv": [
        *["the ferry is late"] * 2,
        *["and I will wait", "the soup is cold", "the ferry is late", "and I will wait"],
    ],
    "subtitles.srt": [
        "The ferry is late again, and the soup is cold.",
        *["Who has the key?", "I have it.", "We can take the early ferry."],
    ],
    "markovify-model.json": ["The ferry is late again.", "The soup is cold again.", "Who has the key?"],
    "aozora.txt": ["渡し船は今日も遅れている。", "物置の鍵は誰が持っているのか。"],
}


def said(document):
    return [(message.speaker, message.text) for message in document.messages]


@pytest.mark.parametrize("name", RIGHT)
def test_a_case_reads_rightly(name):
    path = CASES / name
    (document,) = drain(read_path(path))
    assert document.texts == RIGHT[name]
    if path.is_file():
        saved = path.read_text(encoding="utf-8").replace("\n", "\r\n")
        for encoding in ("utf-8-sig", "utf-16"):
            assert read(saved.encode(encoding), name).messages == document.messages


@pytest.mark.parametrize("name", [*CHATS.split(), "wa-mention"])
def test_chats_keep_their_speakers_and_times(name):
    (document,) = drain(read_path(CASES / f"{name}.txt"))
    assert [message.speaker.lower() for message in document.messages[:2]] == ["ana", "ben"]
    assert all(message.time and message.kind == Kind.CHAT for message in document.messages)


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("١٥\u200f/٣\u200f/٢٠٢٤، ٩:٣٠ م - ", 1710538200),
        ("۱۴۰۲/۱۲/۲۵،\u200f ۲۱:۳۰ - ", 0),
        ("15/3/2567 21:30 น. - ", 1710538200),
        ("2024. 3. 15. 오후 9:30 - ", 1710538200),
        ("2024년 3월 15일 오후 9:30 - ", 1710538200),
        ("21:30, 15/03/2024 - ", 1710538200),
        ("15.03.24 г., 21:30 ч. - ", 1710538200),
        ("15/3/24, रात 9:30 बजे - ", 1710538200),
        ("[2024/3/15 晚上9:30:00] ", 1710538200),
        ("[9:30 PM, 3/15/2024] ", 1710538200),
        ("Mar 15, 2024, 9:30 PM - ", 1710538200),
        ("15 de mar. de 2024 21:30 - ", 1710538200),
        ("[15/3 21:30] ", 0),
    ],
)
def test_a_stamp_is_known_by_its_shape(stamp, time):
    lines = [
        "Les messages et les appels sont chiffrés de bout en bout. En savoir plus : ici",
        "Ana: the ferry is late\nand cold",
        "Ana a modifié la description : boats",
        "+1 555 010 0123: <Médias omis>",
        "Ana: Это сообщение было удалено",
        "+1 555 010 0123: I deleted it <Ce message a été modifié>",
    ]
    document = read("".join(f"{stamp}{line}\n" for line in lines))
    assert said(document) == [("Ana", "the ferry is late\nand cold"), ("Someone 2", "I deleted it")]
    assert document.messages[0].time == time


@pytest.mark.parametrize(
    "line",
    [
        "[21:30] <@{}> {}",
        "Mar 15 21:30:00 <{}>\t{}",
        "2024-03-15 21:30:00\t{}\t{}",
        "[21:30:00]  {}: {}",
        "[2024-03-15 21:30:00] #harbour {}: {}",
        "[2024-03-15 21:30:00 UTC] {}: {}",
        "@id=1;mod=0 :{0}!{0}@host PRIVMSG #harbour :{1}",
        "<{}> {}",
    ],
)
def test_logs(line):
    turns = [
        ("ana", "the \x0304ferry\x03 is late"),
        ("Nightbot", "follow us"),
        ("ben", "ana: so is the soup"),
    ]
    document = read("\n".join(line.format(*turn) for turn in turns))
    assert said(document) == [("ana", "the ferry is late"), ("ben", "so is the soup")]
    assert document.messages[1].reply_to == -1


def test_pasted_text_with_badges():
    text = "Ana\n — Today at 9:30 PM\nlate again (edited)\nImage\nHelper\nAPP\n — Today at 9:31 PM\nbeep\n"
    text += "Ben [SOUP],  — Yesterday at 21:32\nso it is\n"
    assert said(read(text)) == [("Ana", "late again"), ("Ben", "so it is")]


@pytest.mark.parametrize(
    "text",
    [
        "WEBVTT\n\nNOTE a note\n\n00:01.000 --> 00:02.000 align:start\n<v Ana>The ferry...\n\n"
        "two\n00:02.500 --> 00:03.000\n<v Ana>...is late. (sighs)\n\n00:04.000 --> "
        "00:05.000\n<v Ben>Yes &amp; no.",
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}ANA: The ferry\n\n2\n00:00:02,100 "
        "--> 00:00:03,000\nis late.\n"
        "BEN: Yes & no.\n\n3\n00:00:09,000 --> 00:00:10,000\n♪ la la ♪\n",
        "[Script Info]\nTitle: Boats\n[Events]\nFormat: Layer, Start, End, Style, Name, Text\n"
        "Dialogue: 0,0:00:01.00,0:00:02.00,Main,Ana,{\\i1}The ferry\\Nis late.\n"
        "Comment: 0,0:00:01.00,0:00:02.00,Main,,not this\nDialogue: "
        "0,0:00:03.00,0:00:04.00,Main,Ben,Yes & no.",
    ],
    ids=["vtt", "srt", "ass"],
)
def test_subtitles(text):
    assert said(read(text)) == [("Ana", "The ferry is late."), ("Ben", "Yes & no.")]


def test_timed_lyrics():
    text = (
        "[ar:Ana]\n[00:01.10]the ferry <00:01.90>is late\n[00:05.00][01:05.00]and I will wait\n[00:09.00]\n"
    )
    assert read(text).texts == ["the ferry is late", "and I will wait"]


SPEECHES = [
    ("Mira", "The ferry is late, and the soup is cold."),
    ("Old Tom", "Who has the key?"),
    ("Mira", "I have it."),
    ("Old Tom", "Then open the shed."),
]


@pytest.mark.parametrize(
    "text",
    [
        "[A pier.]\nMIRA: The ferry is late, (sighs) and the soup is cold.\nOLD TOM "
        "(shouting): Who has the key?\n"
        "EXT. THE PIER - NIGHT\nMIRA: I have it.\nOLD TOM: Then open the shed.\n",
        "Mira:\nThe ferry is late, and\nThe soup is cold.\n\nOld Tom:\nWho has the key?\n\n"
        "Mira:\nI have it.\n\nOld Tom:\nThen open the shed.\n",
        "ACT I\n\nEnter Mira and Old Tom.\n\nMIRA.\nThe ferry is late,\n\n "
        "[_Aside._]\n\nand the soup is cold.\n\n"
        "OLD TOM.\nWho has the key?\n\nMIRA. I have it.\n\nOLD TOM.\nThen open the shed.\n\n [_Exeunt._]\n",
        "EXT. THE PIER - NIGHT\n\nRain. MIRA waits.\n\n                    MIRA\n        "
        "  The ferry is late, and\n"
        "               (beat)\n          the soup is cold.\n\nTom arrives.\n\n          "
        "          OLD TOM (O.S.)\n"
        "          Who has the key?\n\n                    MIRA (CONT'D)\n          I have it.\n\n"
        "                                  CUT TO:\n\nINT. SHED - NIGHT\n\n                    OLD TOM\n"
        "          Then open the shed.\n",
        "scene,character,words\n" + "".join(f'1,{name},"{text}"\n' for name, text in SPEECHES),
        json.dumps([{"title": "One", "turns": [{"speaker": a, "line": b} for a, b in SPEECHES]}]),
    ],
    ids=["labels", "verse", "play", "screenplay", "table", "nested"],
)
def test_scripts_give_speakers_and_no_directions(text):
    document = read(text)
    assert said(document) == SPEECHES
    assert {message.kind for message in document.messages} == {Kind.PROSE}


@pytest.mark.parametrize(
    "data",
    [
        {"result": {"entries": [{"n": 1, "payload": {"words": text}} for text in SIX]}},
        {str(number): {"n": 1, "utterance": text} for number, text in enumerate(SIX)},
        {"id": dict.fromkeys("012345", 1), "text": dict(enumerate(SIX))},
        {"tags": ["a", "b"], "jokes": SIX},
        [[number, text] for number, text in enumerate(SIX)],
        [{"line": number, "saying": text} for number, text in enumerate(SIX)],
    ],
)
def test_any_json_with_an_evident_text(data):
    assert read(json.dumps(data), "x.json").texts == SIX


def test_a_doubt_lists_the_candidates_and_a_field_settles_it(tmp_path):
    (tmp_path / "a.json").write_text(
        json.dumps([{"setup": a, "punch": b} for a, b in zip(SIX, SIX[::-1], strict=True)])
    )
    (tmp_path / "a.csv").write_text(
        "setup,punch\n" + "".join(f"{a},{b}\n" for a, b in zip(SIX, SIX[::-1], strict=True))
    )
    for path in tmp_path.iterdir():
        with pytest.raises(UserError, match="--field or field=: setup, punch"):
            drain(read_path(path))
        assert drain(read_path(path, field="Punch"))[0].texts == SIX[::-1]
        with pytest.raises(UserError, match="no field “nosuch”"):
            drain(read_path(path, field="nosuch"))


def test_a_markovify_model_without_its_text_is_refused():
    model = json.loads(json.loads((CASES / "markovify-model.json").read_text()))
    assert len(read(json.dumps(model)).messages) == 3
    for saved in (json.dumps(model | {"parsed_sentences": None}), model["chain"]):
        with pytest.raises(UserError, match="saved without its text"):
            read(saved)


def test_an_exports_mentions_emoji_and_links_are_as_live():
    more = {
        "mentions": [{"id": str(BOB), "name": "bob", "nickname": "Big Bob"}],
        "inlineEmojis": [{"id": "7", "name": "kek", "isAnimated": True}, {"id": "", "name": "😂"}],
    }
    records = [
        exported(0, "@Big Bob :kek: :other: @Unknown", **more),
        exported(1, "yes", BOB, "Reply", reference={"messageId": str(FIRST_ID)}),
    ]
    first, second = read(discord_json(records * 300)).messages[-2:]
    assert (first.text, first.reply_to, first.author) == ("Big Bob <a:kek:7> :other: someone", BOB, ANN)
    assert second.reply_to == FIRST_ID


@pytest.mark.parametrize("kind", ["DirectTextChat", "DirectGroupTextChat", "GuildPrivateThread"])
def test_an_export_of_a_private_conversation_is_refused(kind):
    text = json.dumps({"channel": {"id": "1", "type": kind}, "messages": [exported(0, "secret")]})
    with pytest.raises(UserError, match="direct message or a private thread"):
        read(text)


def meta(text, people):
    message = {"sender_name": "Ana", "timestamp_ms": 1700000000000, "content": text}
    return json.dumps({"participants": [{"name": "x"}] * people, "messages": [message]})


def slack(text):
    return json.dumps([{"type": "message", "user": "U1", "text": text, "ts": "1710500001.0001"}])


def package(text):
    return json.dumps([{"ID": FIRST_ID, "Timestamp": "2024-03-15 21:30:00", "Contents": text}])


def telegram(kind, text):
    return {"name": "x", "type": kind, "messages": [{"type": "message", "from": "Ana", "text": text}]}


@pytest.mark.parametrize(
    "files",
    [
        {
            "me/your_facebook_activity/messages/inbox/ben_1/message_1.json": meta("secret", 2),
            "me/your_facebook_activity/messages/inbox/crew_2/message_1.json": meta("open", 3),
            "me/logged_information/searches.json": '[{"text": "secret search for soup"}]',
        },
        {
            "users.json": '[{"id": "U1", "name": "Ana"}]',
            "groups.json": '[{"id": "G1", "name": "staff"}]',
            "general/2024-03-15.json": slack("open"),
            "staff/2024-03-15.json": slack("secret"),
            "D012345678/2024-03-15.json": slack("secret"),
        },
        {
            "data/account.js": 'window.YTD.account.part0 = [{"account": {"username": "Ana"}}]',
            "data/tweets.js": 'window.YTD.tweets.part0 = [{"tweet": {"full_text": "open"}}]',
            "data/direct-messages.js": 'window.YTD.direct_messages.part0 = [{"text": "secret"}]',
        },
        {
            "account/user.json": json.dumps({"id": str(ANN), "username": "Ana"}),
            **{
                f"messages/c{number}/{name}.json": content
                for number, kind in enumerate(["GUILD_TEXT", "DM", "GROUP_DM", "PRIVATE_THREAD", 1, 3, 12])
                for name, content in (
                    ("channel", json.dumps({"type": kind})),
                    ("messages", package("secret" if number else "open")),
                )
            },
        },
        {
            "result.json": json.dumps(
                {"chats": {"list": [telegram("personal_chat", "secret"), telegram("private_group", "open")]}}
            )
        },
    ],
    ids=["meta", "slack", "twitter", "discord", "telegram"],
)
def test_an_accounts_archive_gives_no_private_conversation(files):
    (document,) = read_all(zipped(files))
    assert said(document) == [("Ana", "open")]
    assert document.skipped["private conversations"]


def test_a_services_own_reply_links_are_kept():
    texts = {5: "who has the key", 6: "/start", 7: "soup is ready", 8: "I do"}
    records = [{"id": id, "type": "message", "from": f"P{id}", "text": text} for id, text in texts.items()]
    records[-1]["reply_to_message_id"] = 5
    assert [each.reply_to for each in read(json.dumps({"messages": records})).messages] == [0, 0, -2]


@pytest.mark.parametrize(
    "text", ["$wa", ".fm week", "?tag soup", "t!rank", "pk;m new", "+rep @ana", "-queue"]
)
def test_other_bots_commands_are_not_speech(text):
    assert is_command(text)


@pytest.mark.parametrize(
    "text", ["$5", ".NET", "...well", ".net is fine", "/etc/fstab", "no!way", "+1", "/s", ">be me"]
)
def test_what_only_starts_like_a_command_is(text):
    assert not is_command(text)


@pytest.mark.parametrize("before", ["", "plain words\n" * 60_000], ids=["early", "late"])
def test_a_stray_byte_never_garbles_the_rest(before):
    with pytest.raises(UserError, match="stray byte"):
        read(b"it\x92s\n" + before.encode() + "le café est fermé à côté\n".encode())


def test_decomposed_accents_read_as_composed_ones():
    text = (CASES / "prose-nfd.txt").read_text(encoding="utf-8")
    document = read(text)
    assert len(document.messages) == 3
    assert document == read(unicodedata.normalize("NFC", text))
