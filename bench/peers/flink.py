"""The workloads in Flink SQL, in streaming mode on a local cluster. A stream cannot be sorted, so there is no sort."""

import os
from pathlib import Path

from pyflink.common import Configuration
from pyflink.table import EnvironmentSettings, TableEnvironment

from bench.machine import CORES
from bench.peers import TAXI_COLUMNS

SETTINGS = {
    "parallelism.default": str(CORES),
    "pipeline.object-reuse": "true",
    "table.local-time-zone": "UTC",
    # A local cluster listens on every interface unless it is told otherwise.
    "rest.address": "127.0.0.1",
    "rest.bind-address": "127.0.0.1",
    "jobmanager.rpc.address": "127.0.0.1",
    "jobmanager.bind-host": "127.0.0.1",
    "taskmanager.host": "127.0.0.1",
    "taskmanager.bind-host": "127.0.0.1",
}

JSON = "'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'"


def source_table(columns: str, options: str = JSON) -> str:
    return f"CREATE TABLE source ({columns}) WITH ('connector' = 'filesystem', 'path' = $source, {options})"


def write(query: str, options: str = JSON) -> str:
    return f"CREATE TABLE target WITH ('connector' = 'filesystem', 'path' = $target, {options}) AS {query}"


def calls(columns: str) -> str:
    return source_table(
        f"{columns}, callrecTime TIMESTAMP_LTZ(3), WATERMARK FOR callrecTime AS callrecTime - INTERVAL '5' SECOND"
    )


# Flink's windows are [start, end). Shifted by a millisecond they are (start, end], and window_time is that end.
COUNT = (
    calls("SwitchNum STRING"),
    write("""
        SELECT CAST(window_time AS TIMESTAMP(3)) AS WindowEnd, SwitchNum, COUNT(*) AS CallCount
        FROM TABLE(TUMBLE(TABLE source, DESCRIPTOR(callrecTime), INTERVAL '5' SECOND, INTERVAL '0.001' SECOND))
        GROUP BY window_start, window_end, window_time, SwitchNum
    """),
)

FRAUD = (
    calls("CallingIMSI STRING, CallingNum STRING, SwitchNum STRING"),
    write("""
        SELECT CAST(b.callrecTime AS TIMESTAMP(3)) AS `Time`, a.CallingIMSI, a.CallingNum AS CallingNum1,
               b.CallingNum AS CallingNum2, a.SwitchNum AS Switch1, b.SwitchNum AS Switch2
        FROM source a JOIN source b
          ON a.CallingIMSI = b.CallingIMSI
         AND b.callrecTime BETWEEN a.callrecTime + INTERVAL '1' SECOND AND a.callrecTime + INTERVAL '5' SECOND
        WHERE a.SwitchNum <> b.SwitchNum
    """),
)

SYSLOG_COLUMNS = """priority INT, severity INT, facility INT, version INT, `timestamp` BIGINT,
                    hostname STRING, body STRING, appName STRING, procid STRING, messageid STRING"""
FILTER = (source_table(SYSLOG_COLUMNS), write("SELECT * FROM source WHERE severity <= 2"))

# The CSV format knows nothing of headers, so the query drops that row.
MASK = (
    source_table(", ".join(f"{name} STRING" for name in TAXI_COLUMNS), "'format' = 'csv', 'csv.null-literal' = ''"),
    write(
        f"""
        SELECT {", ".join(name for name in TAXI_COLUMNS if name != "credit_card")},
               CASE WHEN CHAR_LENGTH(credit_card) >= 4 AND IS_DIGIT(RIGHT(credit_card, 4))
                    THEN REPEAT('x', CHAR_LENGTH(credit_card) - 4) || RIGHT(credit_card, 4)
                    ELSE REPEAT('x', CHAR_LENGTH(credit_card)) END AS credit_card
        FROM source WHERE medallion IS DISTINCT FROM 'medallion'
        """,
        f"{JSON}, 'sink.rolling-policy.file-size' = '2MB'",
    ),
)

JOBS = {"count": COUNT, "fraud": FRAUD, "filter": FILTER, "mask": MASK}


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def local_tables(more_settings: dict[str, str]) -> TableEnvironment:
    os.environ["_python_worker_execution_mode"] = "process"  # noqa: SIM112 - Else PyFlink listens on every interface.
    configuration = Configuration()
    for key, value in (SETTINGS | more_settings).items():
        configuration.set_string(key, value)
    settings = EnvironmentSettings.new_instance().in_streaming_mode().with_configuration(configuration).build()
    return TableEnvironment.create(settings)


def run(job: tuple[str, str], source: Path, target: Path) -> float:
    """Returns Flink's own figure for the job, which leaves out planning and starting the cluster."""
    tables = local_tables({})
    define_source, write_target = job
    tables.execute_sql(define_source.replace("$source", quoted(source)))
    client = tables.execute_sql(write_target.replace("$target", quoted(target))).get_job_client()
    return float(client.get_job_execution_result().result().get_net_runtime()) / 1000
