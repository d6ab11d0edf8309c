"""Work that releases Python's lock, spread over a few threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
THREADS = min(os.cpu_count() or 1, 4)


def mapped(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `map`, and in order. Only a few items are ever ahead of the caller."""
    with ThreadPoolExecutor(THREADS) as pool:
        ahead: deque[Future[B]] = deque()
        for item in items:
            ahead.append(pool.submit(function, item))
            if len(ahead) > THREADS:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
