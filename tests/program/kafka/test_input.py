import os
import pty
import select
import termios
import time
from datetime import UTC, datetime

import pytest
from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import NewPartitions
from live_support import LiveJob, free_port, wait_until

from kafka.support import frozen, numbered

COUNT = "SELECT COUNT(*) AS n FROM i TIMESTAMP BY t GROUP BY TumblingWindow(second, 10)"


def at(*seconds):
    return [{"t": f"2024-01-01T00:00:{second:02}Z"} for second in seconds]


def expect(job, rows):
    job.wait_until(lambda: len(job.rows) >= len(rows))
    job.stop()
    assert job.rows == rows


def test_a_bounded_read_gives_each_partition_in_turn(kafka, penstock):
    topic = kafka.topic(4)
    for partition in (3, 0, 1):
        kafka.send(topic, numbered(partition * 5000, partition * 5000 + 5000), partition=partition)
    result = penstock("query", "SELECT * FROM i", "-i", f"i={kafka.url(topic)}", "--input-option", "bounded=true")
    assert result.rows == numbered(10_000) + numbered(15_000, 20_000)


def test_a_bounded_read_with_state_takes_what_is_new(kafka):
    topic = kafka.topic(rows=numbered(3))
    kafka.flow({"topic": topic, "bounded": True})
    assert kafka.run("--state", "state").rows == numbered(3)
    kafka.send(topic, numbered(3, 5))
    assert kafka.run("--state", "state").rows == numbered(3, 5)


def test_tombstones_are_counted_and_bad_messages_rejected(kafka):
    topic = kafka.topic(rows=[{"n": 0}, None, b"{broken", {"n": 1}])
    kafka.flow({"topic": topic, "bounded": True})
    result = kafka.run(status=3)
    assert result.rows == numbered(2)
    assert "1 tombstone" in result.stderr
    assert "1 rejected" in result.stderr


def test_several_topics(kafka):
    first, second = kafka.topic(2, numbered(2)), kafka.topic(1, numbered(2, 3))
    kafka.flow({"topic": [first, second], "bounded": True}, query="SELECT n, _topic AS topic FROM i")
    assert kafka.run().rows == [{"n": 0, "topic": first}, {"n": 1, "topic": first}, {"n": 2, "topic": second}]


def test_a_missing_topic(kafka, penstock):
    kafka.broker.create_topic("telephone_calls")
    said = penstock("query", "SELECT * FROM i", "-i", f"i={kafka.url('telephone_call')}", status=1).stderr
    assert "has no topic telephone_call" in said
    assert "Did you mean 'telephone_calls'?" in said


def test_a_restart_goes_on_and_the_group_shows_the_progress(kafka):
    topic = kafka.topic(2, numbered(3))
    kafka.flow({"topic": topic, "group": "shown"})
    job = kafka.start()
    job.wait_until(lambda: kafka.group_offsets("shown") == {0: 3, 1: 0})
    expect(job, numbered(3))

    # The checkpoint decides, whatever the group says.
    rewind = ConsumerGroupTopicPartitions("shown", [TopicPartition(topic, 0, 1)])
    kafka.broker.admin.alter_consumer_group_offsets([rewind])["shown"].result(60)
    kafka.send(topic, numbered(3, 5))
    expect(kafka.start(), numbered(3, 5))
    assert kafka.group_offsets("shown") == {0: 5, 1: 0}


def test_a_first_start_takes_over_from_another_consumer_but_not_from_another_job(kafka):
    topic = kafka.topic(rows=numbered(5))
    left = ConsumerGroupTopicPartitions("inherited", [TopicPartition(topic, 0, 3)])

    def leave_offsets():
        kafka.broker.admin.alter_consumer_group_offsets([left])["inherited"].result(60)

    kafka.flow({"topic": topic, "group": "inherited"})
    leave_offsets()
    expect(kafka.start("--start", "beginning", state="explicit"), numbered(5))
    leave_offsets()
    first = kafka.start()
    expect(first, numbered(3, 5))
    assert "where another consumer left the group" in first.stderr
    second = kafka.start(state="other")
    expect(second, numbered(5))
    assert "offsets of another Penstock job" in second.stderr


def test_a_group_with_other_members_is_left_alone(kafka):
    topic = kafka.topic(rows=numbered(2))
    member = Consumer(kafka.broker.client_settings(group_id="busy", enable_auto_commit=False))
    kafka.callback(member.close)
    member.subscribe([topic])
    wait_until(lambda: member.poll(0.05) or member.assignment())
    kafka.flow({"topic": topic, "group": "busy"})
    job = kafka.start()
    job.wait_until(lambda: "other consumers are active in it" in job.stderr)
    expect(job, numbered(2))


def test_only_committed_messages_are_read(kafka):
    topic = kafka.topic()
    producer = kafka.transactional_producer()
    for rows, end in [(numbered(2), "commit"), (numbered(50, 60), "abort"), (numbered(2, 4), "commit")]:
        producer.begin_transaction()
        kafka.send(topic, rows, producer)
        getattr(producer, f"{end}_transaction")(60)
    producer.begin_transaction()
    kafka.send(topic, numbered(4, 5), producer)
    kafka.flow({"topic": topic, "bounded": True})
    assert kafka.run().rows == numbered(4)

    kafka.flow({"topic": topic, "group": "markers"})
    job = kafka.start()
    producer.commit_transaction(60)
    job.wait_until(lambda: kafka.group_offsets("markers") == {0: 19})  # No lag: 15 messages and 4 markers.
    expect(job, numbered(5))


def test_partitions_that_are_added_while_it_runs_and_while_it_is_stopped(kafka):
    def add_partition(number):
        kafka.broker.admin.create_partitions([NewPartitions(topic, number + 1)])[topic].result(60)
        kafka.broker.wait_for_partitions(topic, number + 1)
        kafka.send(topic, [{"n": number}], kafka.new_producer(), partition=number)

    topic = kafka.topic(rows=numbered(1))
    kafka.flow(topic)
    job = kafka.start()
    job.wait_until(lambda: job.rows)
    add_partition(1)
    expect(job, numbered(2))
    add_partition(2)
    expect(kafka.start(), [{"n": 2}])


def test_a_partition_that_never_had_data_and_one_that_ends_in_a_marker_let_time_move(kafka):
    topic = kafka.topic(3)
    producer = kafka.transactional_producer()
    producer.begin_transaction()
    kafka.send(topic, at(1), producer, partition=2)
    producer.commit_transaction(60)
    kafka.send(topic, at(2, 17))
    kafka.flow(topic, query=COUNT)
    job = kafka.start()
    assert job.wait_until(lambda: job.rows)[0] == {"n": 2}


def test_the_status_names_the_partition_that_holds_time(kafka, penstock):
    """An open transaction keeps it from ever being caught up."""
    topic, producer = kafka.topic(2, at(1, 2, 17)), kafka.transactional_producer()
    producer.begin_transaction()
    kafka.send(topic, at(3), producer, partition=1)
    kafka.flow(topic, query=COUNT)
    terminal, screen = pty.openpty()
    shown = bytearray()

    def is_named():
        if select.select([terminal], [], [], 0)[0]:
            shown.extend(os.read(terminal, 4096))
        return f"waiting for {topic} partition 1".encode() in shown

    termios.tcsetwinsize(screen, (24, 250))
    with penstock.start("run", "flow.yaml", stdout=screen, stderr=screen) as process:
        try:
            wait_until(is_named, explain=shown.decode)
        finally:
            process.kill()
            os.close(terminal)
            os.close(screen)
    producer.abort_transaction(60)


def test_a_start_time(kafka):
    topic, now = kafka.topic(2), int(time.time())
    for n, age in enumerate([300, 200, 100]):
        kafka.send(topic, [{"n": n}], timestamp=(now - age) * 1000)
    kafka.send(topic, [{"n": 9}], partition=1, timestamp=(now - 400) * 1000)
    kafka.flow(topic)
    expect(kafka.start("--start", datetime.fromtimestamp(now - 250, UTC).isoformat()), numbered(1, 3))
    job = kafka.start("--start", "now", state="other")
    kafka.send(topic, [{"n": 3}])
    expect(job, [{"n": 3}])


def test_messages_lost_to_retention_stop_the_job_until_the_loss_is_accepted(kafka):
    topic = kafka.topic(rows=numbered(2))
    kafka.flow(topic)
    expect(kafka.start(), numbered(2))
    kafka.send(topic, numbered(2, 8))
    kafka.delete_before(topic, 6)
    result = kafka.run("--state", "state", status=1)
    assert f"4 messages of {topic} partition 0 were deleted before they were read" in result.stderr
    assert "lost_offsets: skip" in result.stderr
    assert result.rows == []

    kafka.flow({"topic": topic, "lost_offsets": "skip"})
    job = kafka.start()
    expect(job, numbered(6, 8))
    assert "4 messages" in job.stderr
    kafka.flow(topic)
    expect(kafka.start(), [])


@pytest.mark.parametrize("policy", ["stop", "skip"])
def test_messages_that_are_lost_while_it_runs(kafka, policy):
    topic = kafka.topic(rows=numbered(2))
    # A fetch that is under way then brings only one message.
    kafka.flow({"topic": topic, "lost_offsets": policy, "client": {"fetch.message.max.bytes": 1}})
    job = kafka.start()
    job.wait_until(lambda: len(job.rows) == 2)
    with frozen(job.process):
        kafka.send(topic, numbered(2, 3))
        kafka.send(topic, numbered(3, 8))
        kafka.delete_before(topic, 6)
    if policy == "stop":
        job.wait_for_end(1)
    else:
        job.wait_until(lambda: job.rows[-2:] == numbered(6, 8))
    assert "were deleted before they were read" in job.stderr


def test_a_topic_that_is_made_again(kafka):
    topic = kafka.topic(rows=numbered(2))
    kafka.flow(topic)
    job = kafka.start()
    job.wait_until(lambda: len(job.rows) == 2)
    kafka.broker.admin.delete_topics([topic])[topic].result(60)
    job.wait_until(lambda: "is unavailable" in job.stderr)
    kafka.broker.create_topic(topic)
    kafka.send(topic, numbered(10, 15), kafka.new_producer())
    job.wait_for_end(1)
    assert job.rows == numbered(2)
    assert "deleted and made again" in kafka.run("--state", "state", status=1).stderr
    kafka.flow({"topic": topic, "lost_offsets": "skip"})
    expect(kafka.start(), numbered(10, 15))


def test_brokers_that_are_not_there_are_waited_for_in_sight(penstock):
    with LiveJob(penstock, "query", "SELECT * FROM i", "-i", f"i=kafka://127.0.0.1:{free_port()}/calls") as job:
        job.wait_until(lambda: "is unavailable" in job.stderr)
        assert "Connection refused" in job.stderr
        job.process.terminate()
        job.process.wait(60)
