"""Wrote the files beside it, run from a checkout of 27b9fff: python write.py FOLDER POSTGRES_URL"""

import asyncio
import gzip
import io
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from engine.store.copying import back_up

from engine.library.library import open_library
from engine.readers import read_stream
from engine.store import channels
from engine.store.events import Deleted, Heard
from engine.vectors.recipe import Recipe

FOLDER, POSTGRES = Path(sys.argv[1]), sys.argv[2]


async def fill(url, key, backup):
    async with open_library(url, key) as library:
        for chain, name in (("default", "chat.json"), ("server", "script.txt"), ("novel", "novel.txt")):
            await library.train(chain, read_stream(io.BytesIO((FOLDER / name).read_bytes()), name))
        rng = random.Random(0)
        topics = [
            [kind + letter for letter in "abcdefghijklmnopqrstuvwxyz"]
            for kind in ("cat", "ship", "pie", "elm")
        ]
        words = "\n".join(" ".join(rng.choices(topic, k=12)) for topic in topics * 500)
        await library.train("words", read_stream(io.BytesIO(words.encode()), "words.txt"))
        await library.train_vectors("words", Recipe("cbow", 16, epochs=20, seed=1))
        texts = "zebras like quiet mornings", "mail kit.orr@example.org today", "a regret"
        for number, text in enumerate(texts, 1):
            library.learner.submit(Heard(500, 9, 500, number, 7, 1_700_000_000, text))
        library.learner.submit(Deleted(500, 3))
        await library.learner.flush()
        await library.prepare(500)
        await library.forget.opt_out(8)
        settings = {"bans": ["zorb*"], "use": "server", "k": 3}
        await channels.change_settings(library.database, [channels.Record(500, 9, settings)])
        if backup:
            await back_up(library.database, backup)


for kind, key in (("plain", None), ("encrypted", "a key that is long enough")):
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(fill(f"sqlite:///{scratch}/db", key, Path(scratch, "backup")))
        for name in ("db", "backup"):
            (FOLDER / f"{kind}.{name}.gz").write_bytes(
                gzip.compress(Path(scratch, name).read_bytes(), mtime=0)
            )
    url = f"{POSTGRES.rpartition('/')[0]}/released"
    subprocess.run(
        ["psql", POSTGRES, "-qc", "DROP DATABASE IF EXISTS released", "-c", "CREATE DATABASE released"]
    )
    asyncio.run(fill(url, key, None))
    dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", "--no-comments", url], text=True)
    kept = "\n".join(
        line for line in dump.splitlines() if not line.startswith(("--", "\\", "SET ", "SELECT pg_"))
    )
    (FOLDER / f"{kind}.sql.gz").write_bytes(gzip.compress(kept.encode(), mtime=0))
