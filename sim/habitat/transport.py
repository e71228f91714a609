"""A worker process under another interpreter, which may die or hang at any call."""

import os
import signal
import socket
import subprocess
import tempfile
import weakref
from contextlib import ExitStack, suppress
from typing import Any

from ...recordings.errors import NavLensError
from . import worker

LOG_LINES = 8


class Transport:
    def __init__(self, python: str) -> None:
        if os.name != "posix":
            raise NavLensError("habitat-sim runs only on Linux and macOS. Leave out --habitat.")
        self._python = python
        with ExitStack() as resources:
            self._log = resources.enter_context(tempfile.TemporaryFile())
            self._socket, theirs = map(resources.enter_context, socket.socketpair())
            try:
                self._process = subprocess.Popen(
                    [python, worker.__file__, str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=self._log,
                    stderr=self._log,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # so that a wrapper script's children end with it
                )
            except OSError as error:
                raise NavLensError(
                    f"Cannot start {python}: {error.strerror}. Name the Python interpreter that has "
                    "habitat-sim, such as ~/miniconda3/envs/habitat/bin/python."
                ) from error
            theirs.close()
            resources.callback(_end, self._process)
            self._stream = self._socket.makefile("rwb")
            self._finalizer = weakref.finalize(self, resources.pop_all().close)

    def call(self, name: str, timeout_s: float, **arguments: Any) -> tuple[dict[str, Any], bytes]:
        if not self._finalizer.alive:
            raise NavLensError("The Habitat worker has ended. Start a new episode.")
        try:
            self._socket.settimeout(timeout_s)
            worker.send(self._stream, {"call": name, **arguments})
            reply, payload = worker.receive(self._stream)
        except TimeoutError:
            raise self._failure(f"gave no answer to `{name}` within {timeout_s:g} s, and was ended") from None
        except EOFError, OSError:
            raise self._failure(f"died during `{name}`{self._exit_status()}") from None
        if "error" in reply:
            raise self._failure(f"failed during `{name}` with {reply['error']}", with_log=False)
        return reply, payload

    def close(self) -> None:
        self._finalizer()
        with suppress(OSError):  # a request that the worker never read is still in the buffer
            self._stream.close()

    def _exit_status(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            status = self._process.wait(5)
            return f" ({signal.strsignal(-status)})" if status < 0 else f" (exit status {status})"
        return ""

    def _failure(self, what: str, with_log: bool = True) -> NavLensError:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        lines = self._log.read().decode(errors="replace").splitlines()[-LOG_LINES:] if with_log else []
        self.close()
        return NavLensError(
            f"The Habitat worker {what}. Any steps recorded so far are kept. "
            f"`navlens doctor --habitat {self._python}` checks the installation."
            + "".join(f"\n  {line}" for line in lines)
        )


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
