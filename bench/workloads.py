"""The workloads. To add one, list it here and give each module of `bench.peers` a job of the same name."""

from dataclasses import dataclass
from pathlib import Path

from bench.machine import shared_file


@dataclass(frozen=True)
class Workload:
    name: str
    source: str  # A file that the generator writes.
    target: str  # The output's name. Its extension is the format; with none it is a folder of JSON files.
    job: str  # A query or a flow, beside the generator; or the text of a query.
    stream: str = ""  # What a query calls its input.
    ordered: bool = False  # Whether engines must agree on the order of rows.
    times: tuple[str, ...] = ()  # Output columns compared as instants, since engines spell them differently.
    numbers: tuple[str, ...] = ()  # Likewise for numbers in CSV.
    holds_rows: bool = False  # Whether it needs all of its input at once, and so must spill when that is large.

    @property
    def job_is_file(self) -> bool:
        return self.job.endswith((".sql", ".yaml"))

    def arguments(self, source: Path, target: Path) -> list[str]:
        """Penstock's command line."""
        if not self.job_is_file:
            return ["query", self.job, "-i", f"{self.stream}={source}", "-o", str(target)]
        job = str(shared_file(self.job))
        if self.job.endswith(".sql"):
            return ["query", "-f", job, "-i", f"{self.stream}={source}", "-o", str(target)]
        return ["run", job, "-p", f"source={source}", "-p", f"target={target}"]


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("count", "calls.jsonl", "out.jsonl", "count.sql", "CallStream", times=("WindowEnd",)),
        Workload("fraud", "calls.jsonl", "out.jsonl", "fraud.sql", "CallStream", times=("Time",), holds_rows=True),
        Workload("filter", "syslog.jsonl", "out.jsonl", "filter.sql", "FLOWFILE"),
        Workload("mask", "taxi.csv", "out", "mask.flow.yaml"),
        Workload(
            "sort",
            "products.csv",
            "Product.csv",
            "sort.flow.yaml",
            ordered=True,
            numbers=("price", "doublePrice"),
            holds_rows=True,
        ),
        Workload("avro", "syslog.avro", "out.jsonl", "filter.sql", "FLOWFILE"),
        Workload("capture", "syslog.jsonl", "out.parquet", "SELECT * FROM i", "i"),
    )
}
