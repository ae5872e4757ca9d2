"""Saved logs, with no Java. record_logs.py has the program that wrote them."""

import copy
import gzip
import json
import tracemalloc
import zipfile
from pathlib import Path

import pytest
import zstandard

from emberglass import views
from emberglass.cli import main
from emberglass_engine.apache.event_log import EventLogError, read_event_log

LOGS = Path(__file__).parent / "logs"
PLAIN = zstandard.decompress((LOGS / "spark-4.jsonl.zstd").read_bytes())
LINES = PLAIN.splitlines(keepends=True)


@pytest.fixture(scope="module", params=["3", "4"])
def jobs(request):
    application = read_event_log(LOGS / f"spark-{request.param}.jsonl.zstd")
    assert application.spark_version.startswith(request.param)
    assert (application.name, application.finished, application.unreadable_events) == ("Word count", True, 0)
    return application.jobs


def shape(application):
    return [(job.action, job.status, [task.end for task in job.tasks]) for job in application.jobs]


WHOLE = shape(read_event_log(LOGS / "spark-4.jsonl.zstd"))


def written(folder, data, name="log"):
    (folder / name).write_bytes(data)
    return folder / name


def test_a_shuffle_has_its_stages_tasks_and_bytes(jobs):
    job = jobs[0]
    assert (job.action, job.site.file, job.engine, job.cores) == ("collect", "/jobs/job.py", "spark", 2)
    assert [len(stage.tasks) for stage in job.stages] == [2, 3]
    assert job.steps[job.stages[0].info.feeds_step].operation == "reduceByKey"
    sent = sum(write.size for write in job.stages[0].shuffle_writes.values())
    assert sent == sum(metrics.shuffle_read_bytes for metrics in job.stages[1].metrics) > 0


def test_what_spark_does_not_know_of_python_is_unknown(jobs):
    assert (jobs[0].shuffled_records, jobs[0].cpu_seconds) == (None, None)
    assert jobs[7].shuffled_records == 6
    assert jobs[7].cpu_seconds > 0


def test_cache_hits_are_inferred(jobs):
    assert [(job.cache_hits, job.cache_misses) for job in jobs[:5]] == [
        (0, 0),
        (0, 3),
        (3, 0),
        (6, 0),
        (0, 0),
    ]
    assert all(access.inferred for job in jobs for access in job.cache_accesses)


def test_skipped_stages_have_their_reason(jobs):
    reasons = [job.stages[0].skip_reason for job in jobs[:5]]
    assert reasons == [None, "shuffle_reused", "cached", "cached", "shuffle_reused"]


def test_an_exchange_is_one_shuffle_in_both_of_its_jobs(jobs):
    assert jobs[7].stages[0].info.shuffle_id == jobs[8].stages[0].info.shuffle_id is not None
    assert [step.operation for step in jobs[7].steps.values()] == ["Range, HashAggregate", "Exchange"]


def test_a_job_that_ends_in_a_shuffle_shows_it(jobs):
    assert jobs[7].shuffles == 1
    assert "6 records" in views.as_text(views.card_bundle([jobs[7]], expanded=True, view="shuffle"))


def test_no_rdd_advice_for_a_partition_that_spark_chose(jobs):
    job = copy.deepcopy(jobs[8])
    (task,) = job.tasks
    job.stages[-1].tasks_by_id[task.id] = task._replace(metrics=task.metrics._replace(run_seconds=60.0))
    assert views.hints([job]) == []


def test_retries_and_failures(jobs):
    attempts = [(task.attempt, task.status, task.error) for task in jobs[5].tasks if task.partition == 1]
    assert attempts == [(0, "failed", "ValueError: the first try fails"), (1, "succeeded", None)]
    assert (jobs[6].status, jobs[6].error) == ("failed", "ZeroDivisionError: division by zero")


@pytest.mark.parametrize("codec", ["lz4", "lzf", "snappy", "zstd"])
def test_each_of_sparks_codecs_whole_and_cut_short(codec, tmp_path):
    data = (LOGS / f"codec.{codec}").read_bytes()
    assert shape(read_event_log(LOGS / f"codec.{codec}")) == WHOLE
    cut = read_event_log(written(tmp_path, data[:-400]))
    assert (cut.finished, cut.unreadable_events) == (False, 0)
    assert shape(cut)[:3] == WHOLE[:3]


@pytest.mark.parametrize("codec", ["lz4", "lzf", "snappy", "zstd"])
def test_damage_is_reported(codec, tmp_path):
    data = (LOGS / f"codec.{codec}").read_bytes()
    middle = len(data) * 3 // 4
    assert read_event_log(
        written(tmp_path, data[:middle] + b"\xff" * 300 + data[middle + 300 :])
    ).unreadable_events


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().encode("utf-8-sig"),
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.rstrip(),
        lambda data: data + b"\n\n",
    ],
    ids=["gzip", "crlf", "bom", "utf-16", "no last newline", "blank lines"],
)
def test_a_log_as_people_save_it(saved, tmp_path):
    application = read_event_log(written(tmp_path, saved(PLAIN)))
    assert (shape(application), application.finished, application.unreadable_events) == (WHOLE, True, 0)


@pytest.fixture
def rolling(tmp_path):
    folder = tmp_path / "eventlog_v2_app-1"
    folder.mkdir()
    size = len(LINES) // 11 + 1
    for index in range(11):
        part = b"".join(LINES[index * size : (index + 1) * size])
        written(folder, zstandard.compress(part), f"events_{index + 1}_app-1.zstd")
    written(folder, b"", "appstatus_app-1")
    written(folder, b"crc", ".events_1_app-1.zstd.crc")
    return folder


def test_a_rolling_log_its_parent_folder_and_its_zip(rolling, tmp_path_factory):
    archive = tmp_path_factory.mktemp("download") / "eventLogs-app-1.zip"
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for part in rolling.iterdir():
            zipped.write(part, f"{rolling.name}/{part.name}")
    for path in (rolling, rolling.parent, archive):
        application = read_event_log(path)
        assert (shape(application), application.missing_parts) == (WHOLE, False)


def test_a_compacted_file_replaces_those_before_it(rolling):
    first_two = [zstandard.decompress((rolling / f"events_{n}_app-1.zstd").read_bytes()) for n in (1, 2)]
    written(rolling, b"".join(first_two), "events_2_app-1.zstd.compact")
    application = read_event_log(rolling)
    assert (shape(application), application.missing_parts) == (WHOLE, False)


def test_a_missing_part_is_reported(rolling):
    (rolling / "events_4_app-1.zstd").unlink()
    assert read_event_log(rolling).missing_parts


def test_a_log_cut_anywhere_still_makes_a_page(tmp_path, capsys):
    first_task = PLAIN.index(b"SparkListenerTaskStart")
    for end in range(first_task, len(PLAIN) - 200, len(PLAIN) // 12):
        assert main(["replay", str(written(tmp_path, PLAIN[:end])), "-o", str(tmp_path / "page.html")]) == 0
        said = capsys.readouterr().out
        assert "The log stops before the application's end." in said
        assert "damaged" not in said
    (job,) = read_event_log(written(tmp_path, PLAIN[:first_task])).jobs
    assert (job.status, job.seconds < 60) == ("running", True)


def test_a_large_log_is_read_as_a_stream(tmp_path):
    noise = (
        json.dumps({"Event": "SparkListenerExecutorMetricsUpdate", "Padding": "x" * 100_000}).encode() + b"\n"
    )
    log = written(tmp_path, PLAIN + noise * 400)
    tracemalloc.start()
    application = read_event_log(log)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shape(application) == WHOLE
    assert peak < log.stat().st_size / 4


def test_a_log_cannot_put_local_files_or_markup_on_the_page(tmp_path):
    private = written(tmp_path, b"not for the page\n" * 100, "private.py")
    data = PLAIN.replace(b"/jobs/job.py", bytes(private)).replace(b"Word count", b"</title><b id=planted>")
    assert main(["replay", str(written(tmp_path, data)), "-o", str(tmp_path / "page.html")]) == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;b id=planted&gt;" in page
    assert "<b id=planted>" not in page
    assert "not for the page" not in page


def test_replay_names_its_page_and_picks_jobs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["replay", str(written(tmp_path, PLAIN, "app-1")), "--job", "2"]) == 0
    assert capsys.readouterr().out.startswith("Saved 1 job from Spark 4")
    assert "3 cache hits (inferred)" in (tmp_path / "app-1.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"25/01/02 INFO SparkContext: Running Spark\n", [], "is not a Spark event log"),
        (b"", [], "records no job"),
        (PLAIN, ["--job", "77"], "there is no job 77. The log has jobs 0 to 8."),
        (PLAIN, ["-o", "log"], "ends in .html"),
        (PLAIN, ["-o", "nowhere/page.html"], "cannot write"),
    ],
    ids=["driver log", "empty", "job", "over the log", "folder"],
)
def test_replay_refuses_in_one_line(data, options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["replay", str(written(tmp_path, data)), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [data]


def test_a_path_that_is_not_one_log(tmp_path):
    with pytest.raises(EventLogError, match="No such file"):
        read_event_log(tmp_path / "missing")
    with pytest.raises(EventLogError, match="not a whole zip file"):
        read_event_log(written(tmp_path, b"PK", "a.zip"))
    written(tmp_path, PLAIN, "app-2")
    with pytest.raises(EventLogError, match="one application, such as app-2"):
        read_event_log(tmp_path)
