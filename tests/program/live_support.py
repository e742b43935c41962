"""For tests of jobs that run until they are stopped."""

import contextlib
import signal
import socket
import subprocess
import tempfile
import time

from conftest import parse_rows


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout=60, explain=lambda: ""):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {timeout} s\n{explain()}"
        time.sleep(0.02)
    return result


def committed_rows(penstock, folder):
    """The rows of the finished JSON Lines files below a folder, in the order of their names."""
    paths = sorted((penstock.folder / folder).rglob("*.jsonl"))
    return [row for path in paths if not path.name.startswith("_") for row in parse_rows(path.read_text())]


class LiveJob(contextlib.ExitStack):
    """The running program, as a context that kills it if it is still there at the end."""

    def __init__(self, penstock, *args):
        super().__init__()
        self._out, self._err = (self.enter_context(tempfile.NamedTemporaryFile()) for _ in range(2))  # noqa: SIM115
        self.process = penstock.start(*args, stdin=subprocess.PIPE, stdout=self._out, stderr=self._err)
        self.callback(self.kill)

    @property
    def stderr(self):
        with open(self._err.name) as text:
            return text.read()

    @property
    def rows(self):
        """Those printed so far."""
        with open(self._out.name) as text:
            return parse_rows(text.read().rpartition("\n")[0])

    def send(self, text):
        self.process.stdin.write(text.encode())
        self.process.stdin.flush()

    def wait_until(self, condition, timeout=60):
        def holds():
            ended = self.process.poll() is not None
            result = condition()
            assert result or not ended, f"the job ended with status {self.process.returncode}\n{self.stderr}"
            return result

        return wait_until(holds, timeout, lambda: self.stderr)

    def wait_until_running(self):
        """From then on its inputs are open, and a signal stops it cleanly."""
        self.wait_until(lambda: "Running until" in self.stderr)

    def wait_for_end(self, status=0):
        assert self.process.wait(120) == status, f"exit status {self.process.returncode}, not {status}\n{self.stderr}"

    def stop(self, status=0):
        self.wait_until_running()
        self.process.send_signal(signal.SIGTERM)
        self.wait_for_end(status)

    def kill(self):
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
