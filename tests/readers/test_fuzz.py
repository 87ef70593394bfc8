"""Damaged input gives sound messages or a UserError, and nothing else."""

import gzip
import json
import random
import re

import pytest

from engine.errors import UserError
from engine.readers import FORMATS
from tests.readers.samples import BOOK, PACKAGE, STORY, TEXTS, epub, exported, read_all, zipped
from tests.readers.test_cases import CASES

ROUNDS = 150
SPLINTERS = [
    *(bytes([mark]) for mark in b'"{}[],:;\n\r\t\\<>*_`#|\0\x1b\xff '),
    *(b"\\ud83d", b"\\u0000", b"null", b"-1", b"9" * 30, b"1e999", b"&#0;", b"&#xd800;", b"\n\n", b"<!--"),
]
FILES = {
    **{format: text.encode() for format, text in TEXTS.items()},
    **{path.name: path.read_bytes() for path in sorted(CASES.glob("[dilmsat]*.*")) if path.is_file()},
    "gzip": gzip.compress(BOOK.encode(), mtime=0),
    "epub": zipped(epub([f"<p>{STORY[0]}</p>"])),
    "package": zipped(PACKAGE),
}
UNSOUND = re.compile("[\0-\t\v-\x1f\x7f-\x9f\ud800-\udfff]")


def damage(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        match rng.randrange(4):
            case 0:
                data[at:at] = rng.choice(SPLINTERS) * rng.choice([1, 1, 3, 300])
            case 1:
                data[at : at + 1] = bytes([rng.randrange(256)])
            case 2:
                data[at:at] = data[other : other + 40]
            case 3:
                del data[at : at + rng.choice([1, 10, 10_000])]
    return bytes(data)


def is_read_soundly(data, format="auto"):
    """False if the file is refused."""
    try:
        documents = read_all(data, "upload", format)
    except UserError as error:
        assert "upload" in str(error)
        assert not UNSOUND.search(str(error))
        return False
    for document in documents:
        for text, _, *numbers, speaker, _ in document.messages:
            assert 0 < len(text) <= 16_000
            assert text == text.strip()
            assert not UNSOUND.search(text + speaker)
            assert all(type(number) is int and 0 <= number < 2**63 for number in numbers)
    return True


@pytest.mark.parametrize("name", FILES)
def test_damaged_files(name):
    rng = random.Random(name)
    formats = ["auto"] * 2 * len(FORMATS) + list(FORMATS)
    assert is_read_soundly(FILES[name])
    for _ in range(ROUNDS):
        is_read_soundly(damage(FILES[name], rng), rng.choice(formats))


@pytest.mark.parametrize("files", [PACKAGE, epub([f"<p>{STORY[0]}</p>"])], ids=["package", "epub"])
def test_damaged_parts_of_a_sound_archive(files):
    rng = random.Random(1)
    names = (rng.choice(list(files)) for _ in range(ROUNDS))
    outcomes = {is_read_soundly(zipped({**files, name: damage(files[name].encode(), rng)})) for name in names}
    assert outcomes == {True, False}


def test_fields_of_any_type():
    rng = random.Random(2)
    values = [
        None,
        True,
        -1,
        2**70,
        1.5,
        "",
        "x",
        "0001-01-01T00:00:00+14:00",
        [],
        [[]],
        [{"text": 1}],
        {"id": []},
    ]
    for _ in range(ROUNDS):
        records = [exported(number, "hello") for number in range(40)]
        record = rng.choice(records)
        target = rng.choice([record, record["author"]])
        target[rng.choice(list(target))] = rng.choice(values)
        assert is_read_soundly(json.dumps(records))
