"""The filter in Flink SQL, from Kafka to Kafka exactly once, until it is killed: BROKERS SOURCE TARGET STATE."""

import os
import sys
from pathlib import Path

from bench.peers.flink import SYSLOG_COLUMNS, local_tables


def main(brokers: str, source: str, target: str, state: str) -> None:
    tables = local_tables(
        {
            "pipeline.jars": ";".join(jar.as_uri() for jar in Path(os.environ["PENSTOCK_FLINK_JARS"]).glob("*.jar")),
            "execution.checkpointing.interval": "1s",
            "execution.checkpointing.dir": Path(state).as_uri(),
            "restart-strategy.type": "none",
        }
    )
    common = f"'connector' = 'kafka', 'properties.bootstrap.servers' = '{brokers}', 'format' = 'json'"
    tables.execute_sql(f"""
        CREATE TABLE source ({SYSLOG_COLUMNS}) WITH ({common}, 'topic' = '{source}',
            'scan.startup.mode' = 'earliest-offset', 'properties.group.id' = 'flink',
            'properties.isolation.level' = 'read_committed', 'properties.max.poll.records' = '4096')
    """)
    tables.execute_sql(f"""
        CREATE TABLE target ({SYSLOG_COLUMNS}) WITH ({common}, 'topic' = '{target}',
            'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = 'flink',
            'properties.transaction.timeout.ms' = '60000',
            'properties.linger.ms' = '20', 'properties.batch.size' = '262144')
    """)
    tables.execute_sql("INSERT INTO target SELECT * FROM source WHERE severity <= 2").wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
