"""Serves a cluster under steady clients, and fails unless what its processes use stays level.

usage: soak.py THRONG MINUTES

A regrouping ends every worker's world, which would hide what that world had leaked. So in the first
two thirds of the time the workers stay together, and in the rest one of them comes and goes.
With 0 minutes it takes as few samples as it can, which are too few to judge memory.
"""

import json
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, chdir, closing
from http import HTTPStatus
from http.client import HTTPConnection
from itertools import count, islice
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import throng

HERE = Path(__file__).resolve().parent
SAMPLES_MIN, SAMPLES_MAX = 3, 30
PATIENCE_SECONDS = 120
SWAPS = [
    ("storage", ["entity", "disk", "columnar"]),
    ("executor", ["threads", "jobs"]),
    ("scheduler", ["ordered", "inferred"]),
]


class Usage(NamedTuple):
    memory_kib: int  # anonymous, since a kernel that drops pages of files would hide a leak
    descriptors: int
    threads: int
    mappings: int


# How far a figure may rise, and be level. A heap and its stacks vary with the timing of threads.
SLACK = Usage(memory_kib=512, descriptors=0, threads=0, mappings=12)


def until(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.02)


class Worker:
    """A process, which is killed when `stack` closes."""

    def __init__(self, stack: ExitStack, name: str, command: list[str]) -> None:
        self.name = name
        self.log = Path(f"{name}.log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        stack.callback(self.end, signal.SIGKILL)

    def end(self, how: signal.Signals) -> int:
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_SECONDS)

    def announced(self, words: str) -> str:
        """The rest of the line that it starts with `words`."""

        def found() -> list[str]:
            if self.process.poll() is not None:
                sys.exit(f"the {self.name} has ended")
            return re.findall(f"^{words}(.*)\n", self.log.read_text(), re.MULTILINE)

        until(found, f"the {self.name} to say '{words}'")
        return found()[0]

    def usage(self) -> Usage:
        folder = Path(f"/proc/{self.process.pid}")
        return Usage(
            int(re.findall(r"Anonymous:\s*(\d+)", (folder / "smaps_rollup").read_text())[0]),
            len(list((folder / "fd").iterdir())),
            len(list((folder / "task").iterdir())),
            len((folder / "maps").read_text().splitlines()),
        )


class Soak:
    def __init__(self, stack: ExitStack, command: str, rate: int) -> None:
        self.stack = stack
        self.command = command
        self.visits = self.regroupings = 0
        self.leader = self.start(
            "leader",
            "town.toml --serve=0 --set=server.nng=ipc://door --out=out --checkpoint=ck"
            f" --set=checkpoint.every=50 --set=run.rate={rate}"
            " --set=cluster.listen=tcp://127.0.0.1:0 --set=cluster.workers=4",
        )
        self.join = "--set=cluster.join=" + self.leader.announced("leading at ")
        server = self.start("server", f"{self.join} --serve=0 --set=cluster.roles=runner,server")
        self.stayers = [self.leader, server, self.start("runner", self.join)]
        self.guest = self.start("guest", self.join)
        self.ports = [int(w.announced("serving http://127.0.0.1:")) for w in (self.leader, server)]

    def start(self, name: str, words: str) -> Worker:
        return Worker(self.stack, name, [self.command, "run", "--threads=2", *words.split()])

    def connect(self, door: int) -> throng.World:
        url = f"http://127.0.0.1:{self.ports[door]}"
        return throng.connect(url, timeout=PATIENCE_SECONDS, retries=20)

    def post(self, door: int, op: str, body: object) -> dict[str, object]:
        """Without a request id. Those would not be level until the leader had 100,000."""
        with closing(HTTPConnection("127.0.0.1", self.ports[door], PATIENCE_SECONDS)) as connection:
            connection.request("POST", f"/v1/{op}", json.dumps(body))
            reply = connection.getresponse()
            if reply.status != HTTPStatus.OK:
                sys.exit(f"{op} got {reply.read()!r}")
            return dict(json.load(reply))

    def drop(self, door: int, request: str) -> None:
        """Sends that much, and resets the connection."""
        with socket.create_connection(("127.0.0.1", self.ports[door])) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            connection.sendall(request.encode())

    def fill_journal(self) -> None:
        """SQLite's cache of it grows to 2 MiB, which would take most of the soak."""
        for _ in range(40):
            self.post(0, "set", {"ids": [], "values": {"note.text": "x" * 60_000}})

    def visit(self) -> None:
        """What a client does, at the leader and at the server by turns. It takes a few ticks."""
        self.visits += 1
        door = self.visits % 2
        with self.connect(door) as world:
            with (
                world.subscribe(events="gift") as gifts,
                world.subscribe(query={"with": "ill", "limit": 20}, every=2) as patients,
                world.subscribe(every=4) as metrics,
            ):
                note = {"components": ["note"], "values": {"note.text": "x" * 200}}
                notes = self.post(door, "spawn", {**note, "count": 20})["ids"]
                assert isinstance(notes, list)
                halved = {"walker.coins": "walker.coins // 2"}
                self.post(door, "set", {"values": halved, "where": "position.x < 3"})
                self.post(door, "attach", {"component": "ill", "where": "position.y < 2"})
                self.post(door, "send", {"event": "gift", "to": notes[0]})
                world.page("walker", where="walker.coins > 0", limit=50)
                world.view(limit=100)
                next(gifts), next(patients), next(metrics), next(metrics)
                self.post(door, "detach", {"component": "ill", "with": ["ill"]})
                self.post(door, "despawn", {"ids": notes})
            try:
                world.load(script="system broken for nobody end", name="broken.throng")
                sys.exit("a broken script was accepted")
            except throng.Refused:
                pass
        for op, body in ("query", "{}"), ("subscribe", "{}"), ("set", "{"):
            head = f"POST /v1/{op} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n"
            self.drop(door, head + body)

    def tinker(self, turn: int) -> None:
        """What an operator does now and then. The world keeps the text of each script."""
        script = Path("town.throng").read_text().replace("stride = 1", f"stride = 1.{turn}")
        with self.connect(turn % 2) as world:
            for slot, plugins in SWAPS:
                for plugin in plugins:
                    world.swap(slot, plugin)
            world.load(script=script, name="town.throng")
        status = subprocess.check_output([self.command, "ctl", "ipc://door", "status"])
        if json.loads(status)["metrics"]["walkers"] != 600:
            sys.exit(f"the population is not level: {status!r}")

    def await_workers(self, wanted: int) -> None:
        for door in 0, 1:
            with self.connect(door) as world:
                until(
                    lambda: len(world.ask("describe", {"select": "workers"})["workers"]) == wanted,
                    f"{wanted} workers",
                )
        self.regroupings += 1

    def regroup(self, turn: int) -> None:
        """The guest is drained and killed by turns, and comes back."""
        self.guest.end(signal.SIGKILL if turn % 2 else signal.SIGTERM)
        self.await_workers(3)
        self.guest = self.start("guest", self.join)
        self.await_workers(4)

    def sample(self, before: list[Usage] | None) -> list[Usage]:
        """Connections and files take a moment to close, so it waits a while for any new ones to."""
        with self.connect(0) as world, world.subscribe() as ticks:
            for _ in islice(ticks, 2, 200):
                now = [worker.usage() for worker in self.stayers]
                if all(
                    new.descriptors <= old.descriptors and new.threads <= old.threads
                    for new, old in zip(now, before or now, strict=True)
                ):
                    break
        return now

    def phase(self, title: str, seconds: float, regroups: bool) -> list[str]:
        """Prints its samples, and gives the figures that have grown."""
        print(f"{title}: KiB of memory, descriptors, threads and mappings")
        print("seconds   visits", *(f"{worker.name:>23}" for worker in self.stayers))
        began = time.monotonic()
        samples: list[list[Usage]] = []
        has_sampled = True
        for turn in count():
            if regroups:
                self.regroup(turn)
            if has_sampled:
                self.tinker(len(samples))
            for _ in range(10 if seconds else 2):
                self.visit()
            taken = time.monotonic() - began
            has_sampled = taken >= seconds * (len(samples) + 1) / SAMPLES_MAX
            if has_sampled:
                samples.append(self.sample(samples[-1] if samples else None))
                cells = ("{:10} {:3} {:3} {:4}".format(*usage) for usage in samples[-1])
                print(f"{taken:7.0f} {self.visits:8}", *cells, flush=True)
            if taken >= seconds and len(samples) >= SAMPLES_MIN:
                break
        return [
            f"{title}: the {worker.name}'s {growth}"
            for worker, series in zip(self.stayers, zip(*samples, strict=True), strict=True)
            for growth in judge(list(series), with_memory=seconds > 0)
        ]


def judge(series: list[Usage], *, with_memory: bool) -> list[str]:
    """The first third is a warm-up. The last must be no higher than the second."""
    third = len(series) // 3
    grown = []
    for name in Usage._fields if with_memory else ("descriptors", "threads"):
        figures = [getattr(usage, name) for usage in series]
        before, after = median_low(figures[-2 * third : -third]), median_low(figures[-third:])
        if after > before + getattr(SLACK, name):
            grown.append(f"{name} rose from {before} to {after}")
    return grown


def show_logs(failure: object, *_: object) -> None:
    for log in sorted(Path().glob("*.log")) if failure else ():
        print(f"--- {log}", *log.read_text().splitlines()[-10:], sep="\n")


def main(command: str, minutes: float) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ExitStack() as stack:
        stack.push(show_logs)
        for name in "town.toml", "town.throng":
            shutil.copy(HERE / name, name)
        soak = Soak(stack, command, rate=12 if minutes else 50)
        soak.fill_journal()
        grown = soak.phase("together", 40 * minutes, regroups=False)
        grown += soak.phase("regrouping", 20 * minutes, regroups=True)
        with soak.connect(0) as world:
            tick = world.stop()["tick"]
        print(f"{tick} ticks, {soak.visits} visits and {soak.regroupings} regroupings")
        if any(worker.process.wait(PATIENCE_SECONDS) for worker in soak.stayers):
            sys.exit("a worker has failed")
    sys.exit("\n".join(grown) or 0)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are ended
    main(str(Path(sys.argv[1]).resolve()), float(sys.argv[2]))
