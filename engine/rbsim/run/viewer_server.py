"""viser's server, kept to this machine."""

from __future__ import annotations

import socket
from typing import Any
from urllib.parse import urlsplit

import viser

HOST = "127.0.0.1"
_POLICY_VIOLATION = 1008


class LocalServer(viser.ViserServer):  # type: ignore[misc]
    def __init__(self, port: int) -> None:
        super().__init__(HOST, _free(port), verbose=False)
        self._websock_server.on_client_connect(self._turn_away_other_sites)
        self.gui.configure_theme(show_share_button=False, show_logo=False)

    def request_share_url(self, verbose: bool = True) -> None:
        """Open no tunnel, whoever asks. Hiding the button leaves the message that it sends."""

    async def _turn_away_other_sites(self, client: Any) -> None:
        """A browser lets any site's page open a WebSocket to this machine, but says which site that is."""
        connection = self._websock_server._live_connections[client.client_id]
        host, origin = (connection.request.headers.get(name) for name in ("Host", "Origin"))
        is_local = urlsplit(f"//{host}").hostname in (HOST, "localhost", "::1")
        if not (is_local and origin in (None, f"http://{host}")):
            await connection.close(_POLICY_VIOLATION, "Only the viewer's own page may connect.")


def _free(port: int) -> int:
    """The port, or 0 for any if it is taken. viser would count upwards, and hang past the last."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return 0
    return port
