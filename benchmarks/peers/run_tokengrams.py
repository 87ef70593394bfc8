"""Seconds for tokengrams to index a file of 16-bit tokens in memory, and to sample `length` tokens at k=2."""

import json
import statistics
import sys
import timeit

import tokengrams

request = json.load(sys.stdin)


def build():
    return tokengrams.InMemoryIndex.from_token_file(request["file"], vocab=request["symbols"])


building, index = statistics.median(timeit.repeat(build, number=1, repeat=7)), build()
sampling = timeit.timeit(
    lambda: index.sample_unsmoothed([0], n=3, k=request["length"], num_samples=1), number=200
)
print(json.dumps([building, sampling / 200]))
