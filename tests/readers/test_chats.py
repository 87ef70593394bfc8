import json
import tracemalloc

import pytest

from engine.errors import UserError
from engine.messages import Kind, Message
from engine.readers import read_path
from engine.readers.times import Clock
from tests.readers import samples
from tests.readers.samples import ANN, BOB, CHATS, FIRST_ID, NOON, SAID, discord_json, exported, read


@pytest.mark.parametrize("format", CHATS)
def test_each_export_is_recognised_and_leaves_only_speech(format):
    document = read(CHATS[format])
    assert (document.format, document.texts) == (format, SAID)
    assert {message.kind for message in document.messages} == {Kind.CHAT}


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("discord-json", (FIRST_ID + 5, BOB, NOON)),
        ("discord-csv", (0, BOB, NOON)),
        ("discord-txt", (0, 0, NOON)),
        ("telegram", (0, 0, NOON)),
        ("whatsapp", (0, 0, NOON)),
        ("jsonl", (0, 0, 0)),
    ],
)
def test_ids_are_discord_ids_only(format, expected):
    assert read(CHATS[format]).messages[-1][2:5] == expected


def test_what_is_skipped_is_counted():
    expected = {"from bots": 1, "system messages": 1, "commands": 1, "without text": 1}
    assert read(samples.DISCORD_JSON).skipped == expected


@pytest.mark.parametrize("style", [{"indent": 2}, {"separators": (",", ":")}, {"sort_keys": True}])
def test_a_long_export_matches_its_records_read_one_by_one(style):
    # Nested objects and quoted text that start like a message must not be taken for one.
    mentions = [{"id": str(number)} for number in range(6)]
    records = [
        exported(n, f'say {n} }},{{"id": é', bot=n % 7 == 0, mentions=mentions[: n % 7]) for n in range(4000)
    ]
    records[1500]["content"] = "half an emoji \ud83d"
    records[2500]["timestamp"] = "15.01.2020 12:00"
    records[3001]["id"] = str(2**63)
    whole, singly = read(discord_json(records, **style)), read("\n".join(map(json.dumps, records)))
    assert whole.messages == singly.messages
    assert whole.skipped == singly.skipped == {"from bots": 572}
    assert Message("half an emoji", Kind.CHAT, FIRST_ID + 1500, ANN, NOON, "ann") in whole.messages


def test_memory_does_not_follow_the_size_of_an_export(tmp_path):
    path = tmp_path / "export.json"
    path.write_text(discord_json([exported(n, "hello", embeds=["x" * 4000]) for n in range(5000)]))
    read(samples.DISCORD_JSON)  # loads the libraries
    tracemalloc.start()
    count = sum(1 for document in read_path(path) for _ in document.messages)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000
    assert peak < path.stat().st_size / 4


def test_a_telegram_account_holds_many_chats():
    chat = json.loads(samples.TELEGRAM)
    account = {"contacts": {"list": [{"first_name": "Ann"}]}, "chats": {"list": [chat, chat]}}
    assert read(json.dumps(account)).texts == SAID * 2


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(SAID),
        json.dumps({"quotes": [{"quote": text} for text in SAID]}),
        f"```json\n{samples.CLAABS}\n```\n",
        samples.CLAABS.replace("}\n]", "},\n]"),
        samples.JSON_LINES.replace("}\n", "},\n"),
        'sep=;\nMy export\n\nName;Message\nann;the café is open\n;\nbob;"well, ""maybe"";\nor not"\n',
        'name, text\nann, "the café is open"\nbob, "well, ""maybe"";\nor not"\n',
        'Text\tlikes\nthe café is open\t1\n"well, ""maybe"";\nor not"\t2\n',
    ],
)
def test_records_as_people_save_them(text):
    assert read(text).texts == SAID


def test_a_text_column_is_found_by_its_words():
    table = "Nr;Art;Nachricht\n1;message;der Rabe ist wieder da\n2;message;er hat einen Löffel\n"
    assert read(table, "chat.csv").texts == ["der Rabe ist wieder da", "er hat einen Löffel"]


def test_unquoted_cells():
    assert read("id,text\n1,well, maybe\n", "a.csv").texts == ["well, maybe"]
    assert read('id\ttext\n1\t"Well" he said\n').texts == ['"Well" he said']


def test_a_foreign_table_keeps_only_ids_of_discords_size():
    table = f"id,user_id,text\n{FIRST_ID},{ANN},one\n{FIRST_ID},42,two\n"
    assert [message[2:4] for message in read(table).messages] == [(FIRST_ID, ANN), (0, 0)]


@pytest.mark.parametrize(
    "start",
    [
        "[15/01/2020, 12:00:00] ",
        "\u200e[1/15/20, 12:00:00\u202fPM] ",
        "15.01.20, 12:00 - ",
        "15.01.20,\xa012:00\xa0- ",
        "15/1/2020, 12:00 p.\xa0m. - ",
        "2020/1/15 下午12:00 - ",
        "15/01/2020 à 12:00 - ",
    ],
)
def test_whatsapp_in_other_locales(start):
    lines = ["Ann: hello there", "Ann: \u200eBild weggelassen", "Ann: IMG-1.jpg (file attached)\nmy raven"]
    document = read("".join(f"{start}{line}\n" for line in lines))
    assert document.messages == [
        Message(text, time=NOON, speaker="Ann") for text in ("hello there", "my raven")
    ]


@pytest.mark.parametrize(
    "date", ["2020-01-15T12:00:00Z", "15-Jan-20 12:00 PM", "Jan 15, 2020 14:00 +02:00", NOON, NOON * 1000]
)
def test_date_spellings(date):
    assert Clock().seconds(date) == NOON


def test_an_ambiguous_date_is_not_guessed():
    assert Clock().seconds("02/01/2020 12:00") == 0
    assert Clock(["15/01/2020"]).seconds("02/01/2020 12:00") == NOON - 13 * 86400
    assert Clock(["01/15/2020"]).seconds("02/01/2020 12:00") == NOON + 17 * 86400


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (samples.DISCORD_JSON[:-1], "truncated"),
        (samples.DISCORD_JSON[:900], "truncated"),
        (samples.JSON_LINES[:-8], "truncated"),
        ('{"text": "one"}\n{"text": "two",}\n', "not valid JSON at character 31"),
        (samples.DISCORD_CSV[:-50], "truncated or damaged: the row on line 4"),
        (samples.DISCORD_TXT[:-160], "truncated"),
        (samples.DISCORD_JSON.replace('"beep"', "beep"), "not valid JSON at character"),
        (samples.DISCORD_CSV.replace(str(ANN), "3E+17"), "spreadsheet has rounded"),
        (samples.DISCORD_CSV + '"1","a","2020-01-15",one,two,three,four\n', "more cells on line 6"),
        ('{"theme": "dark", "sizes": [1, 2]}', "no text to learn from"),
        (discord_json([exported(0, "beep", bot=True)]), "no text to learn from .*from bots: 1"),
        ('<!DOCTYPE html><div class="chatlog__message">hi</div>', "Export it as JSON"),
        ('[{"text": "' + "a " * 3_000_000 + '"}]', "record of over 4 MB"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals_name_the_file_and_cause(text, cause):
    with pytest.raises(UserError, match=f"^export .*{cause}"):
        read(text, "export")
