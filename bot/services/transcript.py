"""The last few messages of each channel and thread. They are in memory only."""

from collections import deque
from collections.abc import Collection, Iterable

from bot.internals import Post
from bot.recent import Recent

_KEPT, _PLACES = 8, 3000
_LONGEST = 400  # characters of each


def linked(post: Post, earlier: Iterable[Post]) -> Post:
    """A post that mentions somebody answers their last message. `earlier` comes newest first."""
    if post.reply_to or not post.mentions:
        return post
    return post._replace(reply_to=next((each.id for each in earlier if each.author in post.mentions), 0))


class Transcript:
    def __init__(self) -> None:
        self._places: Recent[int, deque[Post]] = Recent(_PLACES)

    def before(self, post: Post) -> list[Post]:
        """Those of its place, newest first."""
        return [each for each in reversed(self._places.get(post.channel, ())) if each.id < post.id]

    def add(self, post: Post) -> None:
        posts = self._places[post.channel] = self._places.get(post.channel) or deque(maxlen=_KEPT)
        posts.append(
            post._replace(content=post.content if len(post.content) <= _LONGEST else "", mentions={})
        )

    def drop(self, place: int, messages: Collection[int]) -> None:
        if posts := self._places.get(place):
            self._places[place] = deque((each for each in posts if each.id not in messages), _KEPT)
