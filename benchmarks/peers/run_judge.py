"""For each pair of lists of texts, the cosines between their items, by a sentence encoder."""

import json
import sys

from sentence_transformers import SentenceTransformer

judge = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
pairs = json.load(sys.stdin)["pairs"]
print(json.dumps([(judge.encode(one) * judge.encode(other)).sum(axis=1).tolist() for one, other in pairs]))
