"""The workloads in ClickHouse, embedded as chDB."""

import time
from pathlib import Path

from chdb.session import Session

from bench.peers import SYSLOG_NUMBERS, SYSLOG_TEXTS, TAXI_COLUMNS

SETTINGS = "SET session_timezone = 'UTC', output_format_json_quote_64bit_integers = 0, enable_materialized_cte = 1"


def read_calls(*columns: str) -> str:
    """JSONExtract parses lines with simdjson, in half the time that the JSONEachRow format takes."""
    types = ", ".join(f"{name} String" for name in ("callrecTime", *columns))
    fields = ", ".join(f"call.{name} AS {name}" for name in columns)
    return f"""
        SELECT parseDateTime64BestEffort(call.callrecTime) AS callrecTime, {fields}
        FROM (SELECT JSONExtract(line, 'Tuple({types})') AS call FROM file($source, LineAsString))
    """


# Windows are (start, end]: one millisecond earlier, an event lies in the interval that starts the window.
COUNT = f"""
INSERT INTO FUNCTION file($target, JSONEachRow)
SELECT toStartOfInterval(callrecTime - INTERVAL 1 MILLISECOND, INTERVAL 5 SECOND) + 5 AS WindowEnd,
       SwitchNum, count() AS CallCount
FROM ({read_calls("SwitchNum")})
GROUP BY ALL
"""

FRAUD = f"""
INSERT INTO FUNCTION file($target, JSONEachRow)
WITH calls AS MATERIALIZED ({read_calls("CallingIMSI", "CallingNum", "SwitchNum")})
SELECT b.callrecTime AS Time, a.CallingIMSI AS CallingIMSI, a.CallingNum AS CallingNum1, b.CallingNum AS CallingNum2,
       a.SwitchNum AS Switch1, b.SwitchNum AS Switch2
FROM calls a JOIN calls b ON a.CallingIMSI = b.CallingIMSI
WHERE toUnixTimestamp64Milli(b.callrecTime) - toUnixTimestamp64Milli(a.callrecTime) BETWEEN 1000 AND 5000
  AND a.SwitchNum != b.SwitchNum
"""

# Parsing each line and copying those that pass takes under half the time of decoding and encoding every column.
FILTER = """
INSERT INTO FUNCTION file($target, LineAsString)
SELECT line FROM file($source, LineAsString) WHERE JSONExtract(line, 'severity', 'Nullable(Int32)') <= 2
"""

# One file, as ClickHouse rolls only by PARTITION BY. Only the card is ever empty.
# Writing the JSON keeps the cores busy, so parsing in parallel as well costs more than it gains.
MASK = f"""
INSERT INTO FUNCTION file($target, JSONEachRow)
SELECT * REPLACE (
    nullIf(leftPad(if(match(right(credit_card, 4), '^[0-9]{{4}}$'), right(credit_card, 4), ''),
                   length(credit_card), 'x'), '') AS credit_card)
FROM file($source, CSVWithNames, '{", ".join(f"{name} String" for name in TAXI_COLUMNS)}')
SETTINGS input_format_parallel_parsing = 0
"""

# Ids rise through the file, so breaking ties by them makes the sort stable.
SORT = """
INSERT INTO FUNCTION file($target, CSVWithNames)
SELECT product_id AS prodID, category, brand, model, size, price, price * 2 AS doublePrice
FROM file($source, CSVWithNames,
          'product_id UInt32, category String, brand String, model String, size String, price Decimal(9, 2)')
ORDER BY price DESC, product_id
"""

SYSLOG = ", ".join([*(f"{name} Int64" for name in SYSLOG_NUMBERS), *(f"{name} String" for name in SYSLOG_TEXTS)])

AVRO = f"""
INSERT INTO FUNCTION file($target, JSONEachRow)
SELECT * FROM file($source, Avro, '{SYSLOG}') WHERE severity <= 2
"""

CAPTURE = f"""
INSERT INTO FUNCTION file($target, Parquet)
SELECT * FROM file($source, JSONEachRow, '{SYSLOG}')
SETTINGS output_format_parquet_compression_method = 'snappy', output_format_parquet_write_bloom_filter = 0
"""

JOBS = {"count": COUNT, "fraud": FRAUD, "filter": FILTER, "mask": MASK, "sort": SORT, "avro": AVRO, "capture": CAPTURE}


def quoted(path: Path) -> str:
    return "'" + str(path).replace("\\", "\\\\").replace("'", "\\'") + "'"


def run(job: str, source: Path, target: Path) -> float:
    query = job.replace("$source", quoted(source)).replace("$target", quoted(target))
    with Session() as session:
        session.query(SETTINGS)
        start = time.perf_counter()
        session.query(query)
        return time.perf_counter() - start
