"""How long the dashboard's server takes over a page, timed through its own socket without a browser."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.commands import COMMAND, Timed
from db.study import StudyStore

HEADLESS = {"STREAMLIT_SERVER_HEADLESS": "true", "STREAMLIT_LOGGER_LEVEL": "warning"}


class Dashboard:
    def __init__(self, port: int, server: psutil.Process) -> None:
        self._port, self._server = port, server

    def load(self, page: str, query: str = "") -> Timed:
        """The whole page in a new session, which is more than moving a slider makes it do."""
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = page, query
        with connect(f"ws://127.0.0.1:{self._port}/_stcore/stream", max_size=None, proxy=None) as link:
            began = time.perf_counter()
            link.send(request.SerializeToString())
            for message in link:
                assert isinstance(message, bytes)
                answer = ForwardMsg.FromString(message)
                if answer.delta.new_element.HasField("exception"):
                    raise RuntimeError(f"the page {page}?{query} failed")
                if answer.HasField("script_finished"):
                    break
        return Timed(time.perf_counter() - began, self._server.memory_info().rss / 1e9)


@contextmanager
def dashboard_of(study: StudyStore) -> Iterator[Dashboard]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(COMMAND), "--study", str(study.folder), "dashboard", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | HEADLESS) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield Dashboard(port, psutil.Process(server.pid))
        finally:
            server.terminate()
