"""`./dev bench live`: what checkpoints, recovery and idling cost a job that reads the hub, and its latency."""

import bisect
import statistics
import struct
import time
from collections.abc import Iterator
from pathlib import Path

from bench.live_jobs import Process, Scratch, scratch
from bench.machine import CORES, ROOT, BenchError, clear
from bench.operators import cached
from bench.table import Table

KEYS = 1_000_000
PASSES = 12  # Over the keys, so that a run spans several checkpoints.
PAIRS = 3
RATE = 100_000
RATE_SECONDS = 6
IDLE_SECONDS = 5

# No window closes. The second output shows how far the job has read, without waiting for a checkpoint.
KEYED = """
SELECT k, COUNT(*) AS n, SUM(v) AS total INTO totals FROM events TIMESTAMP BY t GROUP BY k, TumblingWindow(day, 1)
SELECT v INTO marks FROM events TIMESTAMP BY t WHERE v < 0
"""
INDEX_ENTRY = struct.Struct("<QQqQQIIQQ")  # See docs/connectors/hub.md.
TICKS_A_SECOND = 10_000_000
UNIX_EPOCH_SECONDS = 62_135_596_800

type Result = tuple[str, str, str, bool]


def key_lines() -> Iterator[str]:
    """Each key once, scattered."""
    return (f'{{"k":"key{i * 7919 % KEYS}","v":{i % 1000},"i":{i}}}\n' for i in range(KEYS))


class KeyedJob:
    """Counts events by key, in windows that stay open. By their times, RATE of them come each second."""

    def __init__(self, place: Scratch) -> None:
        self.place = place
        self.marks = 0
        self.keys = cached(f"numbered{KEYS}.jsonl", key_lines())
        for first in range(0, PASSES * KEYS, KEYS):
            moment = f"DATEADD(ms, ({first} + i) * 1000 / {RATE}, CAST('2026-01-01T01:00Z' AS datetime))"
            query = f"SELECT {moment} AS t, k, v FROM keys"
            place.run("query", query, "-i", f"keys={self.keys}", "-o", "hub://events")
        self.mark()

    def mark(self, day: int = 1) -> None:
        """Adds an event that moves time past all others, and that the job prints."""
        self.marks += 1
        query = f"SELECT TOP 1 '2026-01-{day:02}T02:{self.marks:02}Z' AS t, k, {-self.marks} AS v FROM keys"
        self.place.run("query", query, "-i", f"keys={self.keys}", "-o", "hub://events")

    def seconds_to_mark(self, interval: str, *, resume: bool = False, settle: bool = False) -> float:
        """From the start of the process. It ends by kill -9, with `settle` once all is in a checkpoint."""
        state, printed = self.place.folder / "keyed", self.place.folder / "marks"
        if not resume:
            clear(state)
        ends = ("-i", "hub://events", "-o", "totals=hub://totals", "-o", "marks=-")
        options = ("--state", str(state), "--set", f"checkpoint_interval={interval}")
        start = time.perf_counter()
        with printed.open("w") as out, self.place.start("query", KEYED, *ends, *options, stdout=out.fileno()) as job:
            job.wait_until(lambda: f'"v":{-self.marks}}}' in printed.read_text())
            seconds = time.perf_counter() - start
            if settle:
                job.wait_until(lambda: self.place.lag("events", "query") == 0)
        return seconds


def checkpoint_cost(job: KeyedJob) -> Result:
    runs = [(job.seconds_to_mark("1h"), job.seconds_to_mark("1s")) for _ in range(PAIRS)]
    without, with_them = (KEYS * PASSES / statistics.median(seconds) / 1e6 for seconds in zip(*runs, strict=True))
    cost = 1 - with_them / without
    measured = f"{cost:.1%}: {without:.2f} to {with_them:.2f} M/s"
    return "1 s checkpoints, a million keys", measured, "10%", cost < 0.1


def recovery(job: KeyedJob) -> Result:
    job.seconds_to_mark("1s", settle=True)
    runs = []
    for _ in range(3):
        job.mark()
        runs.append(job.seconds_to_mark("1s", resume=True))
    job.mark(day=2)
    job.seconds_to_mark("1s", resume=True, settle=True)
    totals = ("-i", "hub://totals", "--input-option", "bounded=true")
    found = job.place.run("query", "SELECT COUNT(*) AS keys, MIN(n) AS least FROM totals", *totals).strip()
    if found != f'{{"keys":{KEYS},"least":{PASSES}}}':
        raise BenchError(f"the recovered windows are wrong: {found}")
    seconds = statistics.median(runs)
    return "recovery of a million keys", f"{seconds:.2f} s", "2 s", seconds < 2


def idling(place: Scratch) -> Result:
    place.run("generate", "calls", "-o", "hub://idle", "--output-option", "partitions=4")
    flow = ROOT / "examples/fraud/live.flow.yaml"
    with place.start("run", str(flow), "-p", "topic=idle", "-p", "target=found") as job:
        job.wait_until_running()
        time.sleep(6)  # From then on the clock moves the watermark.
        before = job.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        share = (job.cpu_seconds() - before) / IDLE_SECONDS
        job.stop()
    return "an idle fraud job, of a core", f"{share:.2%}", "1%", share < 0.01


def entries(indexes: list[Path]) -> Iterator[tuple[int, float]]:
    """Each batch's count of messages, and when its writer began to append it, in Unix time."""
    for index in indexes:
        for _, _, ticks, _, _, count, _, _, _ in INDEX_ENTRY.iter_unpack(index.read_bytes()):
            yield count, (ticks - UNIX_EPOCH_SECONDS * TICKS_A_SECOND) / TICKS_A_SECOND


def watch_output(job: Process, folder: Path, total: int) -> list[tuple[int, float]]:
    """How many messages a reader could see at which time, by following the partition's index."""
    sightings, seen, first, read = [], 0, 0, 0
    deadline = time.monotonic() + RATE_SECONDS * 10
    while seen < total:
        if time.monotonic() > deadline:
            raise BenchError(f"only {seen:,} of {total:,} messages came through\n{job.log.read_text()}")
        with (folder / f"{first:020}.index").open("rb") as index:
            index.seek(read)
            fresh = index.read()
        read += len(fresh)
        if fresh:
            seen += sum(entry[5] for entry in INDEX_ENTRY.iter_unpack(fresh))
            sightings.append((seen, time.time()))
        elif (folder / f"{seen:020}.log").exists():
            first, read = seen, 0
        time.sleep(0.0005)
    return sightings


def latency(place: Scratch, delivery: str, limit_ms: int) -> Result:
    """From the start of an event's append to the input until a reader of the output sees it."""
    source, target = f"in_{delivery}", f"out_{delivery}"
    place.run("hub", "create", source)
    ends = ("-i", f"calls=hub://{source}", "-o", f"hub://{target}", "--output-option", f"delivery={delivery}")
    feed = ("generate", "calls", "--rate", str(RATE), "--duration", f"{RATE_SECONDS}s", "-o", f"hub://{source}")
    with place.start("query", "SELECT CallRecTime, SwitchNum, CallingIMSI FROM calls", *ends) as job:
        job.wait_until_running()
        (partition,) = (place.folder / "hub" / target).glob("data-*/0")
        with place.start(*feed):
            sightings = watch_output(job, partition, RATE * RATE_SECONDS)
        job.stop()

    delays, sent = [], 0
    for count, appended in entries(sorted((place.folder / "hub" / source).glob("data-*/0/*.index"))):
        sent += count
        delays += [(sightings[bisect.bisect_left(sightings, (sent,))][1] - appended) * 1000] * count
    percentiles = statistics.quantiles(delays, n=100)
    name = f"p99 at {RATE:,}/s, {delivery.replace('_', ' ')}"
    measured = f"{percentiles[98]:.1f} ms (p50 {percentiles[49]:.1f})"
    return name, measured, f"{limit_ms} ms", percentiles[98] < limit_ms


def results(place: Scratch) -> Iterator[Result]:
    yield latency(place, "at_least_once", 20)
    yield latency(place, "exactly_once", 1100)
    yield idling(place)
    job = KeyedJob(place)
    yield checkpoint_cost(job)
    yield recovery(job)


def report(program: Path) -> bool:
    """Prints the table, and returns whether every target was met."""
    print(
        f"On {CORES} cores, which the job shares with what feeds and watches it. The hub and the state are on disk.\n"
    )
    all_met = True
    with scratch(program) as place:
        table = Table("measure".rjust(34), "measured".rjust(26), "under", "result")
        for name, measured, target, met in results(place):
            table.add(name, measured, target, "met" if met else "MISSED")
            all_met &= met
    return all_met
