"""Trains gensim's word2vec in its fastest mode, and evaluates its vectors and Ravenry's export alike."""

import json
import statistics
import sys
import time
import timeit

from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath

request = json.load(sys.stdin)
recipe, file = request["recipe"], request["file"]
model = Word2Vec(
    sg=recipe["mode"] == "skipgram",
    vector_size=recipe["dimensions"],
    window=recipe["window"],
    negative=recipe["negatives"],
    max_final_vocab=recipe["vocabulary"],
    sample=recipe["sample"],
    workers=recipe["threads"],
)
model.build_vocab(corpus_file=file)
started = time.perf_counter()
model.train(corpus_file=file, total_words=model.corpus_total_words, epochs=recipe["epochs"])
result = {"training": time.perf_counter() - started}
rounds = timeit.repeat(lambda: [model.wv.most_similar(word, topn=8) for word in request["words"]], number=1)
result["nearest"] = statistics.median(rounds) / len(request["words"])
both = KeyedVectors.load_word2vec_format(request["export"]), model.wv
size = min(map(len, both))
analogies, pairs = datapath("questions-words.txt"), datapath("wordsim353.tsv")
result["analogy accuracy"] = [
    each.evaluate_word_analogies(analogies, restrict_vocab=size)[0] for each in both
]
result["WordSim-353"] = [float(each.evaluate_word_pairs(pairs, restrict_vocab=size)[1][0]) for each in both]
print(json.dumps(result))
