"""Who speaks in a text: the speakers that files name, and those of a novel's dialogue."""
