"""Reference files of a live job."""

import pytest
from live_support import LiveJob

QUERY = "SELECT z.name FROM stdin s LEFT JOIN zones z ON s.id = z.id"
RELOADED = "was read again"


def start(penstock, path):
    arguments = ("-i", "-", "-r", f"zones={path}", "--live", "--input-option", "zones.settle=0s")
    return LiveJob(penstock, "query", QUERY, *arguments)


def look_up(job, key):
    count = len(job.rows)
    job.send(f'{{"id":"{key}"}}\n')
    return job.wait_until(lambda: job.rows[count:])[0]["name"]


@pytest.mark.parametrize("path", ["zones", "zones/*.csv"])
def test_files_that_come_and_go_change_the_table(penstock, path):
    old = penstock.write("zones/a.csv", "id,name\n1,Astoria\n")
    with start(penstock, path) as job:
        assert (look_up(job, 1), look_up(job, 2)) == ("Astoria", None)
        penstock.write("zones/b.csv", "id,name\n2,Bayside\n")
        old.unlink()
        job.wait_until(lambda: (look_up(job, 1), look_up(job, 2)) == (None, "Bayside"))
        job.stop()


def test_the_old_table_stays_while_its_file_is_missing_half_written_or_broken(penstock):
    path = penstock.write("zones.csv", "id,name\n1,Astoria\n")
    with start(penstock, "zones.csv") as job:
        assert look_up(job, 1) == "Astoria"
        path.unlink()
        job.wait_until(lambda: "The reference data zones.csv is unavailable" in job.stderr)
        assert look_up(job, 1) == "Astoria"
        with open(path, "wb", buffering=0) as writer:
            writer.write(b"id,name\n1,Bay")
            job.wait_until(lambda: "is available again" in job.stderr)
            assert look_up(job, 1) == "Astoria"
            writer.write(b"side\n")
        job.wait_until(lambda: RELOADED in job.stderr)
        assert look_up(job, 1) == "Bayside"

        path.write_text('"id,name\n')
        job.wait_until(lambda: "cannot be read again" in job.stderr)
        assert look_up(job, 1) == "Bayside"
        path.write_text("id,name\n1,Corona\n")
        job.wait_until(lambda: look_up(job, 1) == "Corona")
        job.stop()


def test_the_first_reading_waits_for_a_writer_too(penstock):
    with open(penstock.folder / "zones.csv", "wb", buffering=0) as writer, start(penstock, "zones.csv") as job:
        writer.write(b"id,name\n1,Ast")
        job.wait_until(lambda: "zones.csv is still being written" in job.stderr)
        writer.write(b"oria\n")
        writer.close()
        assert look_up(job, 1) == "Astoria"
