"""Handing a job's script over to the fork server.

As a program, it stands before the command `python SCRIPT`, and spares that the import of Snakemake.
So it imports little, and nothing of this package.
"""

import marshal
import os
import signal
import socket
import struct
import sys

ADDRESS = "BLOCKPCA_FORK_SERVER"


def hand_over(script: str) -> None:
    """Let the server run the script, and end as that run does. Returns if there is no server."""
    if ADDRESS not in os.environ:
        return
    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(bytes.fromhex(os.environ.pop(ADDRESS))) or not is_own(server):
            return
        # The fork gets an interrupt too, and answers it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        request = {"script": script, "folder": os.getcwd(), "variables": dict(os.environ)}  # noqa: PTH109
        server.sendall(marshal.dumps(request))
        os._exit(server.recv(1) != b"0")


def is_own(peer: socket.socket) -> bool:
    """Any user of the machine can reach a socket that has no file."""
    credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
    return bool(struct.unpack("iII", credentials)[1] == os.geteuid())


if __name__ == "__main__":
    hand_over(sys.argv[2])
    os.execv(sys.argv[1], sys.argv[1:])
