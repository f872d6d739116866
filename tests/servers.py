"""Real servers on loopback, for tests and benchmarks. Each is a context manager that leaves nothing running."""

import os
import socket
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

_STARTING_S = 240  # The first start compiles the kernels.


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class _Process:
    """Keeps its port and its folder from one start to the next."""

    def __init__(self, environment=None):
        self._temporary = tempfile.TemporaryDirectory(prefix="kinecue-")
        self.folder = Path(self._temporary.name)
        self.port = free_port()
        self.process = None
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("KINECUE_")}
        self.environment = inherited | (environment or {})

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill()
        self._temporary.cleanup()

    @property
    def log(self):
        """All that it has printed."""
        return (self.folder / "log").read_text("utf-8")

    def start(self):
        """Returns once it answers."""
        with (self.folder / "log").open("ab") as log:
            self.process = psutil.Popen(self.command(), stdout=log, stderr=log, env=self.environment)
        deadline = time.monotonic() + _STARTING_S
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{self.log}")
            time.sleep(0.02)
        return self

    def kill(self):
        """As in a crash."""
        if self.process and self.process.poll() is None:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.process.terminate()
        return self.process.wait(30)

    def restart(self):
        self.kill()
        return self.start()

    def freeze(self):
        self.process.suspend()

    def thaw(self):
        self.process.resume()

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1) as connection:
            return self.ready(connection)
        return False

    def ready(self, connection):
        return True


class Redis(_Process):
    """`Redis(program("redis-server"))`. With `durable`, a restart loses nothing. Without, all since the last SAVE."""

    def __init__(self, program="redis-server", durable=True, options=()):
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._program, self._durable, self._options = program, durable, options

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(self.folder)]
        return [self._program, *address, "--save", "", "--appendonly", "yes" if self._durable else "no", *self._options]

    def ready(self, connection):
        connection.sendall(b"PING\r\n")
        return connection.recv(64).startswith(b"+PONG")


class Sentinel(_Process):
    """Watches a primary under the name `main`, and needs no other's vote."""

    def __init__(self, program, primary):
        super().__init__()
        self.url = f"redis+sentinel://127.0.0.1:{free_port()},127.0.0.1:{self.port}/main/0"  # The first is down.
        self._program = program
        lines = ["bind 127.0.0.1", f"port {self.port}", f"sentinel monitor main 127.0.0.1 {primary.port} 1"]
        lines += ["sentinel down-after-milliseconds main 1500", "sentinel failover-timeout main 5000"]
        (self.folder / "sentinel.conf").write_text("\n".join(lines))

    def command(self):
        return [self._program, str(self.folder / "sentinel.conf")]


class Server(_Process):
    """`kinecue serve`, on SQLite or on a `Redis`. Other keywords are its options, such as `max_sessions=2`."""

    def __init__(self, redis=None, token=None, **options):
        super().__init__({"KINECUE_TOKEN": token} if token else None)
        self.url, self.ws = f"http://127.0.0.1:{self.port}", f"ws://127.0.0.1:{self.port}"
        self.token = token
        self.options = ({"redis": redis.url} if redis else {"data_dir": self.folder / "data"}) | options

    def command(self):
        options = [f"--{name.replace('_', '-')}={value}" for name, value in self.options.items()]
        return [sys.executable, "-m", "kinecue_cli", "serve", f"--port={self.port}", *options]

    def request(self, method, path, **options):
        """An HTTP request with the server's token. The options are those of httpx."""
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        options = {"headers": headers, "timeout": 120, "trust_env": False, "verify": False} | options
        return httpx.request(method, self.url + path, **options)

    def upload(self, name, model_path):
        return self.request("PUT", f"/v1/models/{name}", content=Path(model_path).read_bytes()).raise_for_status()


class PlainAsgi(Server):
    """The application under an ASGI server that knows nothing of it."""

    def command(self):
        self.environment |= {f"KINECUE_{name.upper()}": str(value) for name, value in self.options.items()}
        return [sys.executable, "-m", "uvicorn", "--factory", "kinecue_service.app:create_app", f"--port={self.port}"]
