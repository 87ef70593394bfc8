"""A script that trains `Chain` and scores a text, beside KenLM's `lmplz` and `query` from the PATH."""

import re
import subprocess
import tempfile
from pathlib import Path

from benchmarks.common import data_folder, duration, header, python, raced, ratio, row

SCRIPT = """import sys
from ravenry import Chain
chain = Chain.from_files(sys.argv[1] + "/train.txt", "lines")
print(chain.perplexity(open(sys.argv[1] + "/test.txt").read(), k=int(sys.argv[2]), format="lines"))"""


def kenlm(data, folder, k):
    arpa = folder / "model.arpa"
    estimate = ["lmplz", "-o", str(k + 1), "-S", "300M", "-T", folder, "--text", data / "train.txt"]
    subprocess.run([*estimate, "--arpa", arpa], check=True, capture_output=True)
    with (data / "test.txt").open() as text:
        said = subprocess.run(["query", "-v", "summary", arpa], stdin=text, check=True, capture_output=True)
    return float(re.search(rb"Perplexity including OOVs:\s+(\S+)", said.stdout)[1])


def compare(data, folder, k):
    both = (lambda: float(python("-c", SCRIPT, data, k))), (lambda: kenlm(data, folder, k))
    perplexities, (ours, theirs) = [f"{run():.2f}" for run in both], raced(*both, runs=3)
    row(k + 1, *perplexities, duration(ours), duration(theirs), ratio(theirs, ours))


if __name__ == "__main__":
    header("n", "perplexity", "KenLM's", "time", "KenLM's", "ratio")
    with tempfile.TemporaryDirectory() as name:
        for order in (2, 4):
            compare(data_folder(__doc__) / "lm", Path(name), order)
