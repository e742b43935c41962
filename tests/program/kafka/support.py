"""Feeds and reads topics with another client than Penstock's, and writes flows between them."""

import contextlib
import itertools
import json
import signal

from confluent_kafka import OFFSET_BEGINNING, Consumer, ConsumerGroupTopicPartitions, Producer, TopicPartition
from live_support import LiveJob, wait_until

NUMBERS = itertools.count()


def numbered(*bounds):
    return [{"n": n} for n in range(*bounds)]


@contextlib.contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


class TopicReader:
    def __init__(self, broker, topic, isolation):
        settings = {"group_id": "unused", "enable_auto_commit": False, "fetch_wait_max_ms": 50}
        self.consumer = Consumer(broker.client_settings(isolation_level=isolation, **settings))
        numbers = broker.admin.list_topics(topic, timeout=60).topics[topic].partitions
        self.consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers])
        self.messages = []

    def poll(self):
        while batch := self.consumer.consume(10_000, 0.02):
            self.messages += [message for message in batch if not message.error()]
        return self.messages

    @property
    def rows(self):
        return [json.loads(message.value()) for message in self.poll()]

    def all_rows(self):
        """Up to where the topic ends now, which waits for its open transactions to end."""
        ends = {part.partition: self.consumer.get_watermark_offsets(part, 60)[1] for part in self.consumer.assignment()}

        def has_ended():
            self.poll()
            positions = self.consumer.position(self.consumer.assignment())
            return all(max(part.offset, 0) >= ends[part.partition] for part in positions)

        wait_until(has_ended)
        return self.rows


class Cluster(contextlib.ExitStack):
    """One test's view of the broker. It ends the test's jobs and readers."""

    def __init__(self, broker, penstock):
        super().__init__()
        self.broker, self.penstock, self.address = broker, penstock, broker.address
        self.producer = self.new_producer()

    def new_producer(self, **settings):
        return Producer(self.broker.client_settings(enable_idempotence=True, linger_ms=1, **settings))

    def topic(self, partitions=1, rows=(), **config):
        name = f"topic-{next(NUMBERS)}"
        self.broker.create_topic(name, partitions, {key.replace("_", "."): value for key, value in config.items()})
        self.send(name, rows)
        return name

    def url(self, topic):
        return f"kafka://{self.address}/{topic}"

    def send(self, topic, rows, producer=None, partition=0, **options):
        """A row is sent as JSON, unless it is bytes or None."""
        producer = self.producer if producer is None else producer
        failures = []
        for row in rows:
            value = row if row is None or isinstance(row, bytes) else json.dumps(row)
            producer.produce(topic, value, partition=partition, on_delivery=lambda e, _: failures.append(e), **options)
        assert producer.flush(60) == 0
        assert not any(failures)

    def transactional_producer(self):
        producer = self.new_producer(transactional_id=f"test-{next(NUMBERS)}")
        producer.init_transactions(60)
        return producer

    def reader(self, topic, isolation="read_committed"):
        reader = TopicReader(self.broker, topic, isolation)
        self.callback(reader.consumer.close)
        return reader

    def group_offsets(self, group):
        answer = self.broker.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group]
        return {part.partition: part.offset for part in answer.result(60).topic_partitions}

    def delete_before(self, topic, offset):
        """As retention does."""
        for answer in self.broker.admin.delete_records([TopicPartition(topic, 0, offset)]).values():
            answer.result(60)

    def flow(self, source, target=None, query="SELECT * FROM i", connection=None, **settings):
        """Writes flow.yaml. Each end is a topic, or the stage's options; with no target, rows are printed."""

        def stage(end):
            options = {"topic": end} if isinstance(end, str) else end
            return options if "type" in options else {"connection": "cluster", **options}

        flow = {
            "penstock": 1,
            "settings": {"checkpoint_interval": "100ms", **settings},
            "connections": {"cluster": {"type": "kafka", "brokers": self.address, **(connection or {})}},
            "inputs": {"i": stage(source)},
            "steps": {"q": {"type": "sql", "from": "i", "query": query}},
            "outputs": {"o": {"from": "q", **stage(target or {"type": "file", "path": "-"})}},
        }
        self.penstock.write("flow.yaml", json.dumps(flow))

    def start(self, *args, flow="flow.yaml", state="state"):
        job = self.enter_context(LiveJob(self.penstock, "run", flow, "--state", state, *args))
        job.wait_until_running()
        return job

    def run(self, *args, **options):
        """Runs flow.yaml to its end."""
        return self.penstock("run", "flow.yaml", *args, **options)
