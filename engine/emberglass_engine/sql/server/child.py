"""The process that runs Sail, and the UDFs inside it.

Sail can only listen on a TCP port, where it would run Python for anyone. So the child opens one
connection, closes the port, and hands its end of that connection to the driver.
"""

import os
import pickle
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import Any

import psutil

from emberglass_engine import attach
from emberglass_engine.serializer import dumps, read_frame, write_frame
from emberglass_engine.sql.server import control

INTRUDED = 3  # exit status: someone else connected in the moment that the port was open


def close_port(port: int) -> socket.socket:
    """Return the only connection that the server on `port` will ever have."""
    process = psutil.Process()

    def server_side() -> list[Any]:
        return [link for link in process.net_connections("tcp") if link.laddr and link.laddr.port == port]

    connection = socket.create_connection(("127.0.0.1", port))
    while len(links := server_side()) < 2:
        time.sleep(0.001)
    listener = next(link for link in links if link.status == psutil.CONN_LISTEN)
    # Sail still owns the descriptor's number, so something harmless has to take the listener's place.
    with socket.socket() as unbound:
        os.dup2(unbound.fileno(), listener.fd, inheritable=False)
    if [tuple(link.raddr) for link in server_side()] != [connection.getsockname()]:
        os._exit(INTRUDED)
    return connection


def main(handover: str) -> None:
    # The real stdout is for answers to the driver. What native code prints goes to the log.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    attach.activate("embedded")
    from pysail.spark import SparkConnectServer

    server = SparkConnectServer("127.0.0.1", 0)
    server.start(background=True)
    port = server.listening_address[1]
    if handover != "port":
        with close_port(port) as connection, socket.socket(fileno=int(handover)) as driver:
            socket.send_fds(driver, [b"+"], [connection.fileno()])
    # While the driver is still importing its client.
    import_module("emberglass_engine.sql.arrow_source")
    sys.stdout = sys.stderr = control.printed
    answer: object = port
    # The driver holds the other ends of the pipes, so this ends when it dies.
    with suppress(EOFError, BrokenPipeError):
        while True:
            write_frame(answers, dumps(answer))
            answers.flush()
            function, arguments = pickle.loads(read_frame(requests))
            try:
                answer = function(*arguments)
            except Exception as error:
                answer = error
    os._exit(0)
