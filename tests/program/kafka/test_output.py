import json
import shutil

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType
from live_support import wait_until

from kafka.support import frozen, numbered

FILE = {"type": "file", "path": "in.jsonl"}


def test_a_file_to_a_topic_in_several_transactions(kafka, penstock):
    topic, rows = kafka.topic(), [{"n": n, "text": "x" * 100} for n in range(30_000)]
    penstock.write("in.jsonl", rows)
    penstock("query", "SELECT * FROM i", "-i", "i=in.jsonl", "-o", kafka.url(topic), "--memory", "16MB")
    reader = kafka.reader(topic)
    assert reader.all_rows() == rows
    assert reader.messages[-1].offset() > len(rows)  # Markers lie between them.


def test_keys_headers_and_times_pass_through(kafka):
    source, target, twin = kafka.topic(), kafka.topic(8), kafka.topic(8)
    java_like = kafka.new_producer(partitioner="murmur2")
    for n in range(20):
        kafka.send(source, [{"n": n}], key=f"key-{n}", headers={"trace": f"t{n}"}, timestamp=10**12 + n)
        kafka.send(twin, [{"n": n}], java_like, partition=-1, key=f"key-{n}")
    output = {"topic": target, "key": "k", "headers": {"trace": "t", "none": "NULL"}, "keep_time": True}
    kafka.flow(source, output, query="SELECT n, _key AS k, _headers.trace AS t FROM i")
    job, reader, other = kafka.start(), kafka.reader(target), kafka.reader(twin)
    job.wait_until(lambda: len(reader.poll()) == len(other.poll()) == 20)
    for message in reader.messages:
        n = json.loads(message.value())["n"]
        assert (message.key(), message.timestamp()[1]) == (f"key-{n}".encode(), 10**12 + n)
        assert dict(message.headers())["trace"] == f"t{n}".encode()
    assert {m.key(): m.partition() for m in reader.messages} == {m.key(): m.partition() for m in other.messages}


@pytest.mark.parametrize(("delivery", "seen"), [("exactly_once", []), ("at_least_once", numbered(3))])
def test_what_readers_see_before_a_checkpoint(kafka, delivery, seen):
    source, target = kafka.topic(), kafka.topic()
    kafka.flow(source, {"topic": target, "delivery": delivery}, checkpoint_interval="1h")
    job, committed, every = kafka.start(), kafka.reader(target), kafka.reader(target, "read_uncommitted")
    kafka.send(source, numbered(3))
    job.wait_until(lambda: len(every.rows) == 3 and len(committed.rows) >= len(seen))
    job.kill()
    assert committed.rows == seen
    job = kafka.start()
    job.wait_until(lambda: len(every.rows) == 6)
    job.stop()
    assert committed.all_rows() == seen + numbered(3)


def test_a_transaction_that_times_out_is_sent_again(kafka):
    source, target = kafka.topic(), kafka.topic()
    kafka.flow(source, {"topic": target, "client": {"transaction.timeout.ms": 1000}}, checkpoint_interval="1h")
    job, committed, every = kafka.start(), kafka.reader(target), kafka.reader(target, "read_uncommitted")
    kafka.send(source, numbered(3))
    job.wait_until(lambda: len(every.rows) == 3)
    assert committed.all_rows() == []
    sent = numbered(3)

    def is_sent_again():
        sent.append({"n": len(sent)})
        kafka.send(source, sent[-1:])
        return every.rows.count({"n": 0}) > 1

    job.wait_until(is_sent_again)
    job.wait_until(lambda: sent[-1] in every.rows)
    job.stop()
    assert committed.all_rows() == sent


def crash_after_commit(kafka):
    """Leaves a checkpoint that holds messages which were committed. Returns a reader of them, and their topic."""
    source, target = kafka.topic(), kafka.topic()
    kafka.flow(source, {"topic": target, "transaction_prefix": f"{target}-"})
    job, reader = kafka.start(), kafka.reader(target)
    for n in range(100):
        kafka.send(source, [{"n": f"payload-{n}"}])
        job.wait_until(lambda n=n: len(reader.rows) > n)
        with frozen(job.process):
            files = [path for path in (kafka.penstock.folder / "state").iterdir() if path.is_file()]
            if n > 0 and all(
                (f"payload-{n}".encode() in path.read_bytes()) for path in files if "checkpoint" in path.name
            ):
                job.kill()
                return reader, target
    raise AssertionError("the checkpoint never held the last message")


def test_what_was_committed_before_a_crash_is_not_sent_again(kafka):
    reader, _ = crash_after_commit(kafka)
    before = reader.rows
    kafka.start().stop()
    assert reader.all_rows() == before


def test_a_cluster_that_has_forgotten_the_commit_gets_the_messages_again_with_a_warning(kafka):
    reader, target = crash_after_commit(kafka)
    before = reader.rows
    groups = [group.group_id for group in kafka.broker.admin.list_consumer_groups().result(60).valid]
    (group,) = (name for name in groups if name.startswith(f"{target}-"))
    kafka.broker.admin.delete_consumer_groups([group])[group].result(60)
    job = kafka.start()
    job.stop()
    assert "may be repeated" in job.stderr
    assert reader.all_rows() == [*before, before[-1]]


def test_of_two_jobs_on_copies_of_one_state_only_one_goes_on(kafka, penstock):
    source, target = kafka.topic(), kafka.topic()
    kafka.flow(source, target)
    kafka.start().stop()
    shutil.copytree(penstock.folder / "state", penstock.folder / "copy")
    jobs, reader = [kafka.start(), kafka.start(state="copy")], kafka.reader(target)
    kafka.send(source, numbered(3))
    (loser,) = wait_until(lambda: [job for job in jobs if job.process.poll() is not None])
    assert "Another job with a copy of this one's state" in loser.stderr
    assert reader.all_rows() == numbered(3)


def test_a_row_that_is_too_large_for_the_topic_is_rejected(kafka, penstock):
    topic = kafka.topic(max_message_bytes="2000")
    rows = [{"text": "x" * size} for size in [*range(1700, 2100, 7), *[10] * 500]]
    penstock.write("in.jsonl", rows)
    kafka.flow(FILE, topic)
    kafka.run("--rejects", "rejects.jsonl", status=3)
    written = kafka.reader(topic).all_rows()
    assert written == [row for row in rows if len(row["text"]) <= 1840]
    assert len(written) + len(penstock.rows("rejects.jsonl")) == len(rows)


def test_a_topic_may_take_more_than_the_usual_megabyte(kafka, penstock):
    topic, rows = kafka.topic(max_message_bytes="4000000"), [{"text": "x" * 3_000_000}]
    penstock.write("in.jsonl", rows)
    kafka.flow(FILE, topic)
    kafka.run()
    kafka.flow({"topic": topic, "bounded": True})
    assert kafka.run("--memory", "16MB").rows == rows


@pytest.mark.parametrize("delivery", ["exactly_once", "at_least_once"])
def test_a_message_that_the_broker_refuses_stops_the_job_and_is_not_lost(kafka, delivery):
    source, target = kafka.topic(), kafka.topic()
    kafka.flow(source, {"topic": target, "delivery": delivery})
    job = kafka.start()
    limit = ConfigEntry("max.message.bytes", "2000", incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource(ResourceType.TOPIC, target, incremental_configs=[limit])
    kafka.broker.admin.incremental_alter_configs([resource])[resource].result(60)
    wait_until(lambda: kafka.broker.admin.describe_configs([resource])[resource].result()[limit.name].value == "2000")
    kafka.send(source, [{"text": "x" * 3000}])
    job.wait_for_end(1)
    assert "Kafka refuses messages" in job.stderr

    kafka.send(source, numbered(1))
    job, reader = kafka.start("--rejects", "rejects.jsonl"), kafka.reader(target)
    assert job.wait_until(lambda: reader.rows) == numbered(1)
    job.stop(3)


def test_a_compacted_topic_needs_keys(kafka, penstock):
    topic = kafka.topic(cleanup_policy="compact")
    penstock.write("in.jsonl", [{"k": "a"}, {"k": None}])
    kafka.flow(FILE, topic)
    assert "is compacted, so its messages need keys" in kafka.run(status=1).stderr
    kafka.flow(FILE, {"topic": topic, "key": "k"})
    assert "a 'key' that is never NULL" in kafka.run(status=1).stderr
    assert kafka.reader(topic).all_rows() == []


def test_a_missing_topic(kafka, penstock):
    penstock.write("in.jsonl", numbered(1))
    kafka.flow(FILE, "nowhere")
    assert "has no topic nowhere" in kafka.run(status=1).stderr


def test_nothing_is_sent_while_a_masked_field_is_unseen(kafka, penstock):
    topic = kafka.topic()
    penstock.write("in.jsonl", [{"card_number": "4111"}] * 10_000)
    penstock.write(
        "flow.yaml",
        "penstock: 1\ninputs: {i: {type: file, path: in.jsonl}}\nsteps: {m: {type: mask, from: i, fields: [card]}}\n"
        f"outputs: {{o: {{type: kafka, from: m, brokers: '{kafka.address}', topic: {topic}}}}}\n",
    )
    assert "card" in kafka.run(status=1).stderr
    assert kafka.reader(topic, "read_uncommitted").all_rows() == []
