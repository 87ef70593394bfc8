"""SIGKILL at 200 random moments. It stops at the first thing lost, doubled or brought back."""

import argparse
import asyncio
import secrets
import tempfile
from pathlib import Path

from tests.killing import kill_bots, kill_trainers


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", help="an empty PostgreSQL database's URL, in place of SQLite")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        url, each = options.database or f"sqlite:///{folder}/a.db", options.kills // 2
        await asyncio.gather(
            kill_trainers(url, Path(folder), each, options.seed), kill_bots(url, each, options.seed)
        )
        print(f"The trainer and the bot each survived {each} kills, side by side on one database.")


if __name__ == "__main__":
    asyncio.run(main())
