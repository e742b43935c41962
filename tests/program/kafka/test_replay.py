def test_a_replay_keeps_keys_and_leaves_the_live_jobs_transaction_alone(kafka, penstock):
    source, target = kafka.topic(), kafka.topic()
    output = {"topic": target, "key": "k"}
    kafka.flow(source, output, query="SELECT 10 / n AS q, _key AS k, PartitionId FROM i")
    kafka.send(source, [{"n": 0}, b'{"n":'], key="meter")
    job = kafka.start()
    job.wait_until(lambda: penstock("rejects", "show", "state", status=None).stdout.count("\n") == 2)
    job.stop(status=3)

    job, every = kafka.start("--set", "checkpoint_interval=1h"), kafka.reader(target, "read_uncommitted")
    kafka.send(source, [{"n": 5}], key="meter")
    job.wait_until(lambda: every.rows)
    divided, cut = penstock("rejects", "show", "state", "--raw").rows
    penstock.write("mend.jsonl", [divided | {"raw": {"n": 1}}, cut | {"raw": '{"n":10}'}])
    penstock("rejects", "replay", "mend.jsonl", "flow.yaml")
    job.stop()

    reader = kafka.reader(target)
    assert reader.all_rows() == [{"q": q, "k": "meter", "PartitionId": 0} for q in (2, 10, 1)]
    assert {message.key() for message in reader.messages} == {b"meter"}
