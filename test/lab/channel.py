# SPDX-License-Identifier: GPL-2.0
"""The host's end of the command channel. agent.c is the other."""

import socket
import struct
from collections.abc import Callable
from dataclasses import dataclass

_GREETING = b"\0timetrace lab agent ready\0"
_REQUEST = struct.Struct("<2I")
_REPLY = struct.Struct("<4I")

# Called while the guest keeps us waiting. It raises to give up.
Watch = Callable[[], None]


class Rebooted(Exception):
    """The agent greeted us where it should have replied."""


@dataclass(frozen=True)
class Reply:
    status: int
    tainted: int
    output: bytes
    error: bytes


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._socket.settimeout(0.2)
        self._received = bytearray()

    def await_greeting(self, watch: Watch) -> None:
        """Wait for an agent that has just started. Forget what an earlier one left half said."""
        while _GREETING not in self._received:
            self._receive(watch)
        self._received.clear()

    def send(self, script: bytes, stdin: bytes, watch: Watch) -> None:
        left = memoryview(_REQUEST.pack(len(script), len(stdin)) + script + stdin)
        while left:
            try:
                left = left[self._socket.send(left):]
            except (TimeoutError, ConnectionError):
                watch()

    def reply(self, watch: Watch) -> Reply:
        header = self._take(_REPLY.size, watch)
        if _GREETING.startswith(header):
            raise Rebooted
        status, tainted, output_size, error_size = _REPLY.unpack(header)
        return Reply(status, tainted, self._take(output_size, watch), self._take(error_size, watch))

    def _take(self, size: int, watch: Watch) -> bytes:
        while len(self._received) < size:
            self._receive(watch)
        data = bytes(self._received[:size])
        del self._received[:size]
        return data

    def _receive(self, watch: Watch) -> None:
        try:
            data = self._socket.recv(1 << 20)
        except (TimeoutError, ConnectionError):
            data = b""
        self._received += data
        if not data:
            watch()
