"""Reads the sentences that a saved markovify model holds."""

import re
from collections.abc import Iterator
from itertools import chain

import msgspec

from engine.readers import chat
from engine.readers.document import Batches, NotTextError, Reading
from engine.readers.json_stream import JsonStream
from engine.readers.textfile import TextFile

_MODEL = re.compile(r'"?\{(?:\s|\\n)*\\?"(?:state_size|chain|parsed_sentences)\\?"\s*:|[\[{"\\\s]+___BEGIN__')
_SENTENCES = re.compile(r'(?<!\\)"parsed_sentences"\s*:\s*(?=\[)')
_TAG = re.compile(r"::[A-Z$]+$")  # of a part of speech, as its manual suggests adding


def matches(file: TextFile) -> bool:
    return bool(_MODEL.match(file.start)) and bool(re.search("___BEGIN__|state_size|parsed_sent", file.head))


def read(file: TextFile, reading: Reading) -> Batches:
    reading.format, transcript = "markovify", chat.Transcript(reading)
    # Saving `to_json` with `json.dump` wraps the whole model in a string.
    blocks, held = _unquoted(file.blocks) if file.start.startswith('"') else file.blocks, ""
    for block in blocks:
        if found := _SENTENCES.search(held := held[-60:] + block):
            break
    else:
        raise NotTextError(
            "is a markovify model that was saved without its text (retain_original=False, or the chain "
            "alone). Train on the text that it was made from.",
            "a markovify model without its text",
        )
    for run in JsonStream(chain([held[found.end() :]], blocks)).runs(lambda _: msgspec.json.decode):
        for words in run:
            if isinstance(words, list):
                transcript.add(" ".join(_TAG.sub("", str(word)) for word in words))
        yield transcript.take()


def _unquoted(blocks: Iterator[str]) -> Iterator[str]:
    carried = ""
    for block in blocks:
        text = (carried + block).replace("\\\\", "\0")
        carried = "\\" * text.endswith("\\")
        yield text.replace("\\n", " ").replace("\\", "").replace("\0", "\\")
