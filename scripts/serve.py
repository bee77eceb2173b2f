"""Serves a folder on localhost, with the range requests that a .hzt file streams by."""

import re
import sys
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class RangeHandler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        path = Path(self.translate_path(self.path))
        if asked is None or not path.is_file():
            return super().do_GET()
        status = path.stat()
        size = status.st_size
        first, last = int(asked[1]), min(int(asked[2]), size - 1)
        if first > last:
            return self.send_error(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
        self.send_response(HTTPStatus.PARTIAL_CONTENT)
        self.send_header("Content-Range", f"bytes {first}-{last}/{size}")
        self.send_header("Content-Length", str(last + 1 - first))
        # The page tells by this that the file has been replaced.
        self.send_header("ETag", f'"{status.st_mtime_ns:x}-{size:x}"')
        self.end_headers()
        with path.open("rb") as file:
            file.seek(first)
            self.wfile.write(file.read(last + 1 - first))

    def log_message(self, format: str, *args: object) -> None:
        """A flight makes thousands of requests."""


def main() -> None:
    folder, port = sys.argv[1], int(sys.argv[2])
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(RangeHandler, directory=folder))
    except OSError as error:
        sys.exit(f"cannot serve on port {port}: {error.strerror}; PORT=8081 takes another")
    print(f"Serving {folder} at http://localhost:{server.server_port}/", flush=True)
    try:
        server.serve_forever()
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
