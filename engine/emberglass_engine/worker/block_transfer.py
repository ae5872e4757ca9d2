"""Lets a task read a block that another worker holds, over a socket in the context's private folder."""

import os
import threading
from contextlib import suppress
from multiprocessing.connection import Client, Listener

from emberglass_engine.worker.blame import FetchFailed
from emberglass_engine.worker.block_store import BlockStore, StoredBlock
from emberglass_engine.worker.protocol import BlockId

# A folder's permissions guard a Unix socket, but not a Windows pipe.
_KEY = os.environ["EMBERGLASS_SECRET"].encode() if os.name == "nt" else None


def serve_blocks(store: BlockStore, address: str) -> None:
    listener = Listener(address, backlog=128, authkey=_KEY)

    def serve() -> None:
        while True:
            with suppress(Exception), listener.accept() as peer:
                peer.send(store.get(peer.recv()))

    threading.Thread(target=serve, daemon=True).start()


def fetch_block(block_id: BlockId, address: str) -> StoredBlock:
    block: StoredBlock | None = None
    with suppress(OSError, EOFError), Client(address, authkey=_KEY) as peer:
        peer.send(block_id)
        block = peer.recv()
    if block is None:
        raise FetchFailed(block=block_id)
    return block
