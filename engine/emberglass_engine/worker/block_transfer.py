"""Lets a task read a block that another worker holds, over a socket in the context's private folder."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Client, Listener

from emberglass_engine.serializer import read_frames
from emberglass_engine.worker.blame import FetchFailed
from emberglass_engine.worker.block_store import BlockStore
from emberglass_engine.worker.protocol import BlockId

# A folder's permissions guard a Unix socket, but not a Windows pipe.
_KEY = os.environ["EMBERGLASS_SECRET"].encode() if os.name == "nt" else None


def serve_blocks(store: BlockStore, address: str) -> None:
    listener = Listener(address, backlog=128, authkey=_KEY)

    def serve() -> None:
        while True:
            with suppress(Exception), listener.accept() as peer:
                block = store.get(peer.recv())
                peer.send(block and (block.compute_seconds, block.batches, block.path))

    threading.Thread(target=serve, daemon=True).start()


def fetch_block(block_id: BlockId, address: str) -> tuple[float, Iterable[bytes]]:
    """What the block took to compute, and its batches."""
    try:
        with Client(address, authkey=_KEY) as peer:
            peer.send(block_id)
            found = peer.recv()
    except (OSError, EOFError):
        found = None
    if found is None:
        raise FetchFailed(block=block_id)
    seconds, batches, path = found
    return seconds, _read_file(block_id, path) if batches is None else batches


def _read_file(block_id: BlockId, path: str) -> Iterator[bytes]:
    try:
        yield from read_frames(path)
    except (FileNotFoundError, EOFError):
        raise FetchFailed(block=block_id) from None
