import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest


class RecordingHandler(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)


@pytest.fixture
def server(tmp_path):
    """Serves `folder` at `url` on the loopback interface, and lists the paths asked for in `requests`."""
    folder = tmp_path / "served"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(RecordingHandler, directory=folder)) as http:
        http.requests = []
        thread = threading.Thread(target=http.serve_forever, args=(0.01,))
        thread.start()
        yield SimpleNamespace(folder=folder, url=f"http://127.0.0.1:{http.server_port}", requests=http.requests)
        http.shutdown()
        thread.join()
