"""How long the dashboard's server takes over a page, timed through its own socket without a browser."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_plus, urlencode

import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Element_pb2 import Element
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.commands import COMMAND, Timed
from db.study import StudyStore


@dataclass(frozen=True)
class Drawn:
    elements: list[Element]
    tabs: list[str]
    seconds: float


@dataclass(frozen=True)
class Dashboard:
    port: int
    token: str
    """As it was printed."""
    process: psutil.Process
    settings: Path
    """In place of the user's own, which would gain these studies as recent ones."""

    @property
    def address(self) -> str:
        return f"http://localhost:{self.port}"

    def query_for(self, folder: Path, query: str = "") -> str:
        """Adds that study to the query, and to those that a link may open."""
        file = self.settings / "pomescope" / "recent-studies.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps([str(folder)]))
        return "&".join(filter(None, [urlencode({"study": folder}), query]))

    def load(self, page: str, query: str = "") -> Timed:
        """The whole page in a new session, which is more than moving a slider makes it do."""
        return Timed(self.drawn(page, query).seconds, self.process.memory_info().rss / 1e9)

    def drawn(self, page: str, query: str = "") -> Drawn:
        request, elements, tabs = BackMsg(), [], []
        request.rerun_script.page_name, request.rerun_script.query_string = page, query
        stream = f"ws://127.0.0.1:{self.port}/_stcore/stream?{urlencode({'token': self.token})}"
        with connect(stream, max_size=None, proxy=None) as link:
            began = time.perf_counter()
            link.send(request.SerializeToString())
            for message in link:
                assert isinstance(message, bytes)
                answer = ForwardMsg.FromString(message)
                if answer.HasField("script_finished"):
                    break
                if answer.delta.HasField("new_element"):
                    elements.append(answer.delta.new_element)
                elif answer.delta.add_block.HasField("tab"):
                    tabs.append(answer.delta.add_block.tab.label)
            seconds = time.perf_counter() - began
        if any(element.HasField("exception") for element in elements):
            raise RuntimeError(f"the page {page}?{query} failed")
        return Drawn(elements, tabs, seconds)


def dashboard_of(study: StudyStore) -> AbstractContextManager[Dashboard]:
    return serving([COMMAND, "dashboard", "--port"], study.folder)


@contextmanager
def serving(command: Sequence[str | Path], folder: Path, **variables: str) -> Iterator[Dashboard]:
    """Runs the command in that folder, with a free port as its last word."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("POMESCOPE_")}
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as settings,  # Windows lets go of files late.
        (printed := Path(settings) / "printed").open("w") as out,
    ):
        own = {"STREAMLIT_SERVER_HEADLESS": "true", "XDG_CONFIG_HOME": settings}
        environment = inherited | own | variables
        with subprocess.Popen([*command, str(port)], cwd=folder, env=environment, stdout=out) as server:
            try:
                while not (token := re.search(r"\?token=(\S+)\s", printed.read_text())):
                    if server.poll() is not None:
                        raise RuntimeError(f"the dashboard did not start: {printed.read_text()}")
                    time.sleep(0.1)
                yield Dashboard(port, unquote_plus(token[1]), psutil.Process(server.pid), Path(settings))
            finally:
                server.terminate()
