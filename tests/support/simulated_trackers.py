"""Simulated trackers that stream whatever a function says the eyes are doing.

That function takes a time of `now_ms`, and returns x and y as fractions of the screen from its
top left, or None for closed eyes. It is called on the tracker's own thread.
"""

import contextlib
import math
import re
import select
import socket
import threading
import time

from own_network import is_isolated

from chromind.gaze import now_ms


def wait_until(condition, timeout_s=20):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


class _Device:
    """Streams from `start` to `stop`, any number of times. While `silent`, it only idles."""

    def __init__(self, position, rate_hz):
        self.position, self.interval_ms = position, 1000 / rate_hz
        self.silent = False
        self._stopping = threading.Event()
        self._thread = None

    def start(self):
        self._stopping.clear()
        self._thread = threading.Thread(target=self._stream, args=[self._open()], daemon=True)
        self._thread.start()
        return self

    def stop(self):
        self._stopping.set()
        self._thread.join()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()

    def _ticks(self):
        """The times of samples. Like a camera's, they stay even when the machine is busy."""
        due = now_ms()
        while not self._stopping.wait(max(due - now_ms(), 0) / 1000):
            if not self.silent:
                yield due
            due += self.interval_ms


class OpenGazeServer(_Device):
    """Gazepoint Control on a free port of 127.0.0.1, which is `port`.

    As with the real one, its clock counts from its start, it sends only the fields that were
    enabled, and records arrive in pieces. Assign bytes to `inject` to send them between records.
    """

    def __init__(self, position, rate_hz=150, port=0):
        super().__init__(position, rate_hz)
        self.inject = b""
        # Held between `stop` and `start`, so that a client that retries can reach no one else.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", port))
        self.port = self._reserved.getsockname()[1]

    def __exit__(self, *_):
        self.stop()
        self._reserved.close()

    def _open(self):
        return socket.create_server(("127.0.0.1", self.port))

    def _stream(self, listener):
        started_ms, clients = now_ms(), {}  # each with all that it has sent
        for time_ms in self._ticks():
            for ready in select.select([listener, *clients], [], [], 0)[0]:
                if ready is listener:
                    client = listener.accept()[0]
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    clients[client] = ""
                elif not self._answer(ready, clients):
                    del clients[ready]
                    ready.close()
            position, extra, self.inject = self.position(time_ms), self.inject, b""
            for client, requests in clients.items():
                record = _record(_enabled(requests), (time_ms - started_ms) / 1000, position)
                with contextlib.suppress(OSError):
                    client.sendall(extra + record[:20])
                    client.sendall(record[20:])
        for connection in (listener, *clients):
            connection.close()

    def _answer(self, client, clients):
        with contextlib.suppress(OSError):
            known = _enabled(clients[client])
            data = client.recv(4096)
            clients[client] += data.decode()
            for name in _enabled(clients[client])[len(known) :]:
                client.sendall(f'<ACK ID="ENABLE_SEND_{name}" STATE="1" />\r\n'.encode())
            return bool(data)
        return False


def _enabled(requests):
    return re.findall(r'<SET ID="ENABLE_SEND_(\w+)" STATE="1" />\r\n', requests)


def _record(enabled, time_s, position):
    x, y = position or (0, 0)
    fields = {
        "TIME": f'TIME="{time_s:.5f}" ',
        "POG_BEST": f'BPOGX="{x:.5f}" BPOGY="{y:.5f}" BPOGV="{int(position is not None)}" ',
    }
    text = "".join(field for name, field in fields.items() if name in enabled)
    return f"<REC {text}/>\r\n".encode() if "DATA" in enabled else b""


class LslGazeOutlet(_Device):
    """A real Lab Streaming Layer stream of type Gaze. Only for tests `@in_own_network`.

    Samples are sent `delay_ms` after the time that they are stamped with.
    """

    def __init__(self, position, rate_hz=150, name="Simulated eye", delay_ms=0):
        assert is_isolated(), "liblsl may only start in a test decorated with @in_own_network"
        super().__init__(position, rate_hz)
        self.name, self.delay_ms = name, delay_ms

    def _open(self):
        import pylsl

        info = pylsl.StreamInfo(self.name, "Gaze", 3, 1000 / self.interval_ms, "float32", self.name)
        info.set_channel_labels(["confidence", "gaze_x", "gaze_y"])
        info.set_channel_types(["Confidence", "ScreenX", "ScreenY"])
        info.set_channel_units("normalized")
        return [pylsl.StreamOutlet(info, chunk_size=1200)]  # as Tobii's app does

    def _stream(self, outlets):
        import pylsl

        ahead_s = max(pylsl.local_clock() - now_ms() / 1000 for _ in range(20))
        for tick_ms in self._ticks():
            time_ms = tick_ms - self.delay_ms
            position = self.position(time_ms)
            sample = [1, *position] if position else [0, math.nan, math.nan]
            outlets[0].push_sample(sample, time_ms / 1000 + ahead_s)
        outlets.clear()  # the stream ends with its last reference
