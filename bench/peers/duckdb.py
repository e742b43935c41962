"""The workloads in DuckDB."""

import time
from pathlib import Path

import duckdb

from bench.peers import SYSLOG_NUMBERS, SYSLOG_TEXTS, TAXI_COLUMNS


def read_json(columns: str) -> str:
    return f"read_json($source, format = 'newline_delimited', auto_detect = false, columns = {{{columns}}})"


def read_csv(columns: str) -> str:
    return (
        f"""read_csv($source, header = true, auto_detect = false, quote = '"', escape = '"', columns = {{{columns}}})"""
    )


# Windows are (start, end]: one microsecond earlier, an event lies in the bucket that starts the window.
COUNT = f"""
COPY (
    SELECT time_bucket(INTERVAL 5 SECOND, callrecTime - INTERVAL 1 MICROSECOND) + INTERVAL 5 SECOND AS WindowEnd,
           SwitchNum, count(*) AS CallCount
    FROM {read_json("callrecTime: 'TIMESTAMP', SwitchNum: 'VARCHAR'")}
    GROUP BY ALL
) TO $target (FORMAT json)
"""

CALLS = "callrecTime: 'TIMESTAMP', CallingIMSI: 'VARCHAR', CallingNum: 'VARCHAR', SwitchNum: 'VARCHAR'"

FRAUD = f"""
COPY (
    WITH calls AS MATERIALIZED (FROM {read_json(CALLS)})
    SELECT b.callrecTime AS "Time", a.CallingIMSI, a.CallingNum AS CallingNum1, b.CallingNum AS CallingNum2,
           a.SwitchNum AS Switch1, b.SwitchNum AS Switch2
    FROM calls a JOIN calls b
      ON a.CallingIMSI = b.CallingIMSI
     AND b.callrecTime BETWEEN a.callrecTime + INTERVAL 1 SECOND AND a.callrecTime + INTERVAL 5 SECOND
    WHERE a.SwitchNum != b.SwitchNum
) TO $target (FORMAT json)
"""

# Copying the lines that pass is faster than decoding and encoding every column. Unquoted CSV writes them as they are.
FILTER = """
COPY (FROM read_ndjson_objects($source) WHERE (json ->> 'severity')::INTEGER <= 2)
TO $target (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', PER_THREAD_OUTPUT)
"""

MASK = f"""
COPY (
    SELECT * REPLACE (
        CASE WHEN regexp_full_match(right(credit_card, 4), '[0-9]{{4}}')
             THEN repeat('x', length(credit_card) - 4) || right(credit_card, 4)
             ELSE repeat('x', length(credit_card)) END AS credit_card)
    FROM {read_csv(", ".join(f"{name}: 'VARCHAR'" for name in TAXI_COLUMNS))}
) TO $target (FORMAT json, PER_THREAD_OUTPUT, FILE_SIZE_BYTES '2MB')
"""

PRODUCTS = """product_id: 'INTEGER', category: 'VARCHAR', brand: 'VARCHAR', model: 'VARCHAR', size: 'VARCHAR',
    price: 'DECIMAL(9, 2)', processor: 'VARCHAR', display: 'VARCHAR', notes: 'VARCHAR'"""

# Ids rise through the file, so breaking ties by them makes the sort stable.
SORT = f"""
COPY (
    SELECT product_id AS prodID, category, brand, model, size, price, price * 2 AS doublePrice
    FROM {read_csv(PRODUCTS)}
    ORDER BY price DESC, product_id
) TO $target (FORMAT csv, HEADER, PRESERVE_ORDER true)
"""

SYSLOG = [*(f"{name}: 'BIGINT'" for name in SYSLOG_NUMBERS), *(f"{name}: 'VARCHAR'" for name in SYSLOG_TEXTS)]

CAPTURE = f"""
COPY (FROM {read_json(", ".join(SYSLOG))}) TO $target (FORMAT parquet, COMPRESSION snappy, PER_THREAD_OUTPUT)
"""

# Avro needs an extension, which DuckDB downloads from its own site.
JOBS = {"count": COUNT, "fraud": FRAUD, "filter": FILTER, "mask": MASK, "sort": SORT, "capture": CAPTURE}


def run(job: str, source: Path, target: Path) -> float:
    with duckdb.connect(config={"preserve_insertion_order": False, "autoinstall_known_extensions": False}) as database:
        start = time.perf_counter()
        database.execute(job, {"source": str(source), "target": str(target)})
        return time.perf_counter() - start
