import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from chromind import ChromindError
from chromind.io.downloads import Download, fetch

DIGEST = hashlib.sha256(b"genuine").hexdigest()


@pytest.fixture
def address(tmp_path):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/data"
    server.shutdown()
    server.server_close()


def test_a_file_is_fetched_once_and_again_if_damaged(address, tmp_path):
    download = Download("once", address, DIGEST)
    (tmp_path / "data").write_bytes(b"genuine")
    fetch(download).write_bytes(b"damaged")
    assert fetch(download).read_bytes() == b"genuine"
    (tmp_path / "data").unlink()
    assert fetch(download).read_bytes() == b"genuine"


def test_a_file_with_another_digest_is_not_kept(address, tmp_path, cache):
    (tmp_path / "data").write_bytes(b"forged")
    with pytest.raises(ChromindError, match="digest differs"):
        fetch(Download("forged", address, DIGEST))
    assert not (cache / "forged").exists()


def test_a_failed_download_says_where_to_put_the_file(address, cache):
    with pytest.raises(ChromindError, match=r"answered 404 .* It has moved") as caught:
        fetch(Download("absent", address, DIGEST))
    assert f"put that file at {cache / 'absent'}" in str(caught.value)


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_network(
    address, tmp_path, monkeypatch
):
    (tmp_path / "data").write_bytes(b"genuine")
    monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path / "data" / "cache"))
    with pytest.raises(ChromindError, match="Set CHROMIND_CACHE"):
        fetch(Download("one", address, DIGEST))
