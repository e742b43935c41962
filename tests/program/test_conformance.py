"""The shared conformance cases, through the runner that comes with them."""

import subprocess
import sys

import pytest
from conftest import PROGRAM


@pytest.mark.parametrize("threads", [1, 4])
def test_sql_cases(shared, penstock, threads):
    folder = shared / "conformance"
    cases = len(list(folder.glob("sql/*/query.sql")))
    command = [sys.executable, folder / "run.py", PROGRAM, folder / "sql", "--", "--threads", str(threads)]
    done = subprocess.run(command, capture_output=True, text=True, env=penstock.env, check=False)
    assert done.stdout.strip() == f"conformance: {cases} passed, 0 failed", done.stdout + done.stderr
    assert done.returncode == 0
