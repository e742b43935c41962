"""The designer's samples of a topic."""

import time

from hub_support import in_seconds
from preview_support import Draft, column

from kafka.support import numbered


def test_samples_and_tails_leave_the_group_alone(kafka, server):
    topic = kafka.topic(2)
    long_ago = int(time.time() * 1000) - 3_600_000
    for partition in (0, 1):
        kafka.send(
            topic, numbered(1000 * partition, 1000 * partition + 1000), None, partition, timestamp=long_ago + partition
        )
    kafka.send(topic, numbered(2000, 2003))
    draft = Draft(
        server, inputs={"rows": {"type": "kafka", "brokers": kafka.address, "topic": topic, "group": "sampled"}}
    )
    assert column(draft.sample(take={"rows": 4})) == [1999, 2000, 2001, 2002]
    assert column(draft.sample(take={"from": "first", "rows": 2})) == [0, 1]
    assert column(draft.sample(take={"start": in_seconds(-1800), "duration": "1h"})) == [2000, 2001, 2002]

    cursor = draft.ask("tail", input="rows")["cursor"]
    kafka.send(topic, [{"n": -1}], partition=1)
    assert column(draft.ask("tail", input="rows", cursor=cursor)) == [-1]
    assert kafka.group_offsets("sampled") == {}
