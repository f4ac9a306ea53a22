# SPDX-License-Identifier: GPL-2.0
"""QEMU's monitor, which acts on a guest from outside, as a hypervisor's tools do."""

import json
import socket

from .errors import LabError


class Monitor:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._lines = connection.makefile()
        self._greeted = False

    def __call__(self, command: str, **arguments: object) -> object:
        """Run a command of QMP to its end."""
        if not self._greeted:
            self._greeted = True
            self("qmp_capabilities")
        self._socket.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
        for reply in map(json.loads, self._lines):
            if "error" in reply:
                raise LabError(f"QEMU refused {command}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]
        raise LabError(f"QEMU ended during {command}")
