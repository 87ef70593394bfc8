"""A dictionary that cannot grow without end."""

from collections import OrderedDict


class Recent[Key, Value](OrderedDict[Key, Value]):
    """Keeps the entries that were set last."""

    def __init__(self, room: int) -> None:
        super().__init__()
        self._room = room

    def __setitem__(self, key: Key, value: Value) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self._room:
            self.popitem(last=False)
