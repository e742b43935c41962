"""The workloads, written for each peer.

A peer's module has `JOBS`, which maps a workload's name to a job, and `run(job, source, target)`, which returns the
seconds that the job alone took. A job may make `target` a folder of parts, and where a workload is not `ordered` it
may write rows in any order: the peers get every liberty that makes them faster.
"""

TAXI_COLUMNS = (
    "medallion", "hack_license", "vendor_id", "payment_type", "fare_amount", "surcharge", "mta_tax", "tip_amount",
    "tolls_amount", "total_amount", "rate_code", "pickup_datetime", "dropoff_datetime", "passenger_count",
    "trip_time_in_secs", "trip_distance", "pickup_longitude", "pickup_latitude", "dropoff_longitude",
    "dropoff_latitude", "credit_card",
)  # fmt: skip

SYSLOG_NUMBERS = ("priority", "severity", "facility", "version", "timestamp")
SYSLOG_TEXTS = ("hostname", "body", "appName", "procid", "messageid")

RECORDS_PER_FILE = 5000
