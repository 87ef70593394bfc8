"""cobe's replies to `prompts`, after learning `texts`."""

import json
import sys
import tempfile

from cobe.brain import Brain

request = json.load(sys.stdin)
with tempfile.TemporaryDirectory() as folder:
    brain = Brain(f"{folder}/brain")
    brain.start_batch_learning()
    for text in request["texts"]:
        brain.learn(text)
    brain.stop_batch_learning()
    print(json.dumps([brain.reply(prompt) for prompt in request["prompts"]]))
