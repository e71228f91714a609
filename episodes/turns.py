"""Lets only as many runs work at once as the machine has room for. The others wait in order."""

import threading


class Turns:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._line: list[object] = []
        self._lock = threading.Lock()

    def ask(self, who: object) -> int:
        """Join the line, or stay in it. Returns the place among those who wait, or 0 if it may work."""
        with self._lock:
            if not any(each is who for each in self._line):
                self._line.append(who)
            return max(next(i for i, each in enumerate(self._line, 1) if each is who) - self.capacity, 0)

    def leave(self, who: object) -> None:
        with self._lock:
            self._line = [each for each in self._line if each is not who]
