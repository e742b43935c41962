"""Runs one job of one peer several times, inside that peer's environment, and writes each time to a report."""

import argparse
import importlib
from pathlib import Path

from bench.machine import clear


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer")
    parser.add_argument("workload")
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("runs", type=int)
    parser.add_argument("report", type=Path, help="left alone if the peer has no such job")
    args = parser.parse_args()

    peer = importlib.import_module(f"bench.peers.{args.peer}")
    if args.workload not in peer.JOBS:
        return
    with open(args.report, "w") as report:
        for _ in range(args.runs):
            clear(args.target.parent)
            print(peer.run(peer.JOBS[args.workload], args.source, args.target), file=report)


if __name__ == "__main__":
    main()
