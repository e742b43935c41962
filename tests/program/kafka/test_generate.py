"""`penstock generate` to a topic of a real broker."""

import signal

from live_support import LiveJob


def test_a_topic_gets_the_rows_that_a_file_would(kafka, penstock):
    topic = kafka.topic()
    penstock("generate", "calls", "--rows", 3000, "-o", kafka.url(topic))
    assert kafka.reader(topic).all_rows() == penstock("generate", "calls", "--rows", 3000).rows


def test_a_row_shows_at_once_and_ctrl_c_stops_it_cleanly(kafka, penstock):
    topic = kafka.topic()
    reader = kafka.reader(topic)
    with LiveJob(penstock, "generate", "calls", "--rate", "1/h", "--fraud", 0, "-o", kafka.url(topic)) as job:
        job.wait_until(lambda: reader.rows)
        job.process.send_signal(signal.SIGINT)
        job.wait_for_end()
        assert "Wrote 1 message" in job.stderr
    assert penstock.files("../state") == []
