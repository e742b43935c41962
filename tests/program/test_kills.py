"""Jobs that are killed at random moments lose and repeat nothing.

PENSTOCK_KILLS=200 runs the long form, with that many kills in each test. PENSTOCK_SEED picks other moments.
"""

import os
import random
import shutil
import signal
import threading
import time

import pytest
from conftest import ROOT
from live_support import LiveJob

KILLS = int(os.environ.get("PENSTOCK_KILLS", "4" if os.environ.get("PENSTOCK_SANITIZED") else "10"))
QUERIES = {
    "fraud": (ROOT / "examples/fraud/fraud.sql").read_text(),
    "count": "SELECT SwitchNum, COUNT(*) AS Calls, System.Timestamp() AS Time FROM CallStream "
    "TIMESTAMP BY CallRecTime GROUP BY SwitchNum, TumblingWindow(second, 2)",
}
FLOW = """penstock: 1
parameters: {{query: {{}}}}
settings: {{out_of_order: 5m}}
inputs:
  CallStream: {{type: file, {input}}}
steps:
  found: {{type: sql, from: CallStream, query: "${{query}}"}}
outputs:
  files: {{type: file, from: found, path: {folder}/, max_records: 50, {output}}}
"""


class Trial:
    """One query's job, and what a consumer of its files has seen."""

    def __init__(self, penstock, query, rows):
        self.penstock = penstock
        self.query = query
        self.random = random.Random(f"{os.environ.get('PENSTOCK_SEED')} {query}")
        self.seen = {}
        self.calls = penstock("generate", "calls", "--rows", rows).stdout.splitlines(keepends=True)
        for index in range(len(self.calls) // 2, 0, -997):
            self.calls.insert(index, "not json\n")
        penstock.write("calls.jsonl", "".join(self.calls))
        penstock(*self.command("calm", "path: calls.jsonl"), status=3)
        self.expected = self.output("calm")
        assert self.expected.count("\n") > 100

    def command(self, folder, source, output=""):
        flow = self.penstock.write(f"{folder}.flow.yaml", FLOW.format(input=source, folder=folder, output=output))
        return ["run", flow, "-p", f"query={QUERIES[self.query]}", "--rejects", f"{folder}.rejects"]

    def variation(self):
        interval = self.random.choice(["0s", "2ms", "10ms"])
        return ["--state", "state", "--threads", self.random.randint(1, 4), "--set", f"checkpoint_interval={interval}"]

    def finished(self, folder):
        names = sorted(path.name for path in (self.penstock.folder / folder).glob("part-*"))
        return {name: self.penstock.read(f"{folder}/{name}") for name in names}

    def output(self, folder):
        return "".join(self.finished(folder).values())

    def look(self):
        now = self.finished("out")
        assert self.seen.items() <= now.items(), "a finished file has changed"
        self.seen = now

    def check(self):
        self.look()
        assert self.penstock.files("out") == list(self.seen)
        assert self.output("out").splitlines() == self.expected.splitlines()
        raw = [[row["raw"] for row in self.penstock.rows(f"{folder}.rejects")] for folder in ("out", "calm")]
        assert raw[0] == raw[1]

    def start_over(self):
        for folder in ("out", "state"):
            shutil.rmtree(self.penstock.folder / folder)
        (self.penstock.folder / "out.rejects").unlink()
        self.seen = {}


@pytest.mark.parametrize("query", QUERIES)
def test_a_bounded_job(penstock, query):
    trial = Trial(penstock, query, 10_000)
    command = [*trial.command("out", "path: calls.jsonl"), "--set", "batch_size=128"]
    start = time.monotonic()
    penstock(*command, *trial.variation(), status=3)
    longest_life = (time.monotonic() - start) / 3
    trial.check()

    kills = kills_in_output = 0
    while kills < KILLS or kills_in_output == 0:
        trial.start_over()
        while True:
            with LiveJob(penstock, *command, *trial.variation()) as job:
                time.sleep(trial.random.uniform(0, longest_life))
            if job.process.returncode != -signal.SIGKILL:
                break
            kills += 1
            # However slow the machine becomes, the job gets through in the end.
            longest_life *= 1.02
            trial.look()
            kills_in_output += 0 < len("".join(trial.seen.values())) < len(trial.expected)
        assert job.process.returncode in (0, 3)
        longest_life *= 0.8
        trial.check()


def follow_a_file(penstock, text, _number):
    with open(penstock.folder / "in/calls.jsonl", "a") as file:
        # The job may come upon half a line.
        print(text[:-40], end="", file=file, flush=True)
        time.sleep(0.001)
        print(text[-40:], end="", file=file)


def watch_a_folder(penstock, text, number):
    penstock.write("in/_next", text).rename(penstock.folder / f"in/{number:06}.jsonl")


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(
    ("source", "deliver"),
    [("path: in/calls.jsonl, follow: true", follow_a_file), ("path: in/, watch: true, settle: 30ms", watch_a_folder)],
    ids=["followed", "watched"],
)
def test_a_live_job(penstock, query, source, deliver):
    trial = Trial(penstock, query, max(10_000, 500 * KILLS))
    command = trial.command("out", source, "max_age: 100ms")
    penstock.write("in/calls.jsonl", "")
    calls = trial.calls
    size = len(calls) // (4 * KILLS) + 1
    pieces = list(enumerate("".join(calls[first : first + size]) for first in range(0, len(calls), size)))

    def feed(share):
        for number, text in share:
            deliver(penstock, text, number)
            time.sleep(0.02)

    growths = 0
    for kill in range(KILLS):
        with LiveJob(penstock, *command, *trial.variation()) as job:
            if kill % 4 != 3:
                job.wait_until_running()
            feeder = threading.Thread(target=feed, args=[pieces[4 * kill : 4 * kill + 4]])
            feeder.start()
            if kill == KILLS // 2:
                job.wait_until(lambda: len(trial.finished("out")) > len(trial.seen))
            time.sleep(trial.random.uniform(0, 0.12))
        feeder.join()
        assert job.process.returncode == -signal.SIGKILL
        before = len(trial.seen)
        trial.look()
        growths += len(trial.seen) > before
    assert growths > 0

    # A last call, much later, closes every window. It gives no row while its own stays open.
    deliver(penstock, '{"CallRecTime":"2026-06-01T00:00:00Z","CallingIMSI":"0"}\n', len(pieces))
    with LiveJob(penstock, *command, *trial.variation()) as job:
        job.wait_until(lambda: len(trial.output("out")) >= len(trial.expected))
        job.wait_until_running()
        job.process.terminate()
        assert job.process.wait(120) in (0, 3)
    trial.check()
