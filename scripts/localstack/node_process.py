"""One Node process that runs a function's handler, under as many of Lambda's conditions as a host can give."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
from pathlib import Path
from typing import IO, Any, NamedTuple

RUNTIME = Path(__file__).with_name("runtime.mjs")
WITH_DESCRIPTOR_LIMIT = ["/bin/sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh"]


class Reply(NamedTuple):
    is_error: bool
    body: bytes


def lambda_flags(memory_mb: int) -> list[str]:
    """What Lambda's bootstrap script puts on Node's command line."""
    young = memory_mb // 10
    return ["--expose-gc", f"--max-semi-space-size={young // 2}", f"--max-old-space-size={memory_mb - young}"]


def wrapper_of(environment: dict[str, str]) -> list[str]:
    """The script through which Lambda would start Node, if the function names one."""
    path = environment.get("AWS_LAMBDA_EXEC_WRAPPER")
    return [path.replace("/var/task", environment["LAMBDA_TASK_ROOT"], 1)] if path else []


class NodeProcess:
    def __init__(self, node: str, environment: dict[str, str], log: IO[str]) -> None:
        flags = lambda_flags(int(environment["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"]))
        # Replies have a pipe of their own, so that nothing the function prints can be taken for one.
        reader, writer = os.pipe()
        self.child = subprocess.Popen(
            [*WITH_DESCRIPTOR_LIMIT, *wrapper_of(environment), node, *flags, RUNTIME, str(writer)],
            cwd=environment["LAMBDA_TASK_ROOT"],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[writer],
            process_group=0,
        )
        os.close(writer)
        self.pid = self.child.pid
        self.replies: queue.Queue[Reply | None] = queue.Queue()
        threading.Thread(target=self.read_replies, args=[reader], daemon=True).start()

    def read_replies(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb") as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    kind, _, body = line[:-1].partition(b" ")
                    self.replies.put(Reply(kind == b"error", body))
        self.replies.put(None)

    def send(self, request: dict[str, Any]) -> None:
        self.signal(signal.SIGCONT)
        # `receive` reports a process that has died.
        with contextlib.suppress(BrokenPipeError):
            self.child.stdin.write(json.dumps(request).encode() + b"\n")
            self.child.stdin.flush()

    def receive(self, timeout: float) -> Reply | None:
        """Gives None if the process has died, and raises `queue.Empty` if the time runs out."""
        return self.replies.get(timeout=timeout)

    def freeze(self) -> None:
        """On Lambda, work that the handler did not await stands still until the next invocation."""
        self.signal(signal.SIGSTOP)

    def is_alive(self) -> bool:
        return self.child.poll() is None

    def kill(self) -> str:
        """Ends the process and its children, and says in Lambda's words how it ended."""
        self.signal(signal.SIGKILL)
        status = self.child.wait()
        return f"exit status {status}" if status >= 0 else f"signal: {signal.strsignal(-status).lower()}"

    def signal(self, number: int) -> None:
        # Once the process has been waited for, its id may be another's.
        if self.child.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)
