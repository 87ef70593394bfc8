"""Whole processes, as users run them, beside scripts that do the same with markovify."""

import tempfile
from itertools import count
from pathlib import Path

from benchmarks.common import data_folder, header, markov, python, raced, versus

IMPORTS = "import gzip, json, sys, markovify\nfrom pathlib import Path\n"
TRAIN = {
    "novels": "books = [path.read_text('utf-8-sig') for path in Path(sys.argv[1]).iterdir()]\n"
    "model = markovify.Text('\\n'.join(books))\n",
    "chat/ubuntu.json.gz": "rows = json.load(gzip.open(sys.argv[1]))['messages']\n"
    "model = markovify.NewlineText('\\n'.join(row['content'] for row in rows), well_formed=False)\n",
}
SAVE = "open(sys.argv[2], 'w').write(model.to_json())"
LOAD = "model = markovify.Text.from_json(open(sys.argv[1]).read())\n"
SAY = "print(model.make_sentence())"
CHAIN = "import sys\nfrom ravenry import Chain\nprint(Chain.from_files(sys.argv[1]).say())"


def compare(data, folder):
    databases, saved = (folder / f"{number}.db" for number in count()), folder / "model.json"

    def training(name):
        return (
            lambda: markov(next(databases), "train", data / name),
            lambda: python("-c", IMPORTS + TRAIN[name] + SAVE, data / name, saved),
        )

    header("whole process", "Ravenry", "markovify", "ratio")
    versus("`markov train` on the novels", *raced(*training("novels"), runs=3))
    saying = (lambda: markov(folder / "0.db", "say")), (lambda: python("-c", IMPORTS + LOAD + SAY, saved))
    versus("`markov say` on the novels", *raced(*saying))
    versus("`markov train` on a chat export", *raced(*training("chat/ubuntu.json.gz"), runs=3))
    scripts = CHAIN, IMPORTS + TRAIN["novels"] + SAY
    times = raced(
        *(lambda script=script: python("-c", script, data / "novels") for script in scripts), runs=3
    )
    versus("a script that reads the novels and says a sentence", *times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        compare(data_folder(__doc__), Path(name))
