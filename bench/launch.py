"""Runs a command, and prints its wall-clock seconds and its peak resident bytes. Exits with the command's status.

Linux counts in a process's peak whatever it held before `exec`, so a child of the harness would be charged with the
harness's memory. Run by `python -I -S` and importing nothing large, this script passes on only a few megabytes.
"""

import os
import sys
import time


def main() -> int:
    start = time.perf_counter()
    child = os.fork()
    if child == 0:
        os.dup2(2, 1)
        os.execv(sys.argv[1], sys.argv[1:])
    _, status, usage = os.wait4(child, 0)
    print(time.perf_counter() - start, usage.ru_maxrss * 1024)
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main())
