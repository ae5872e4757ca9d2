"""The scheduler on scripted messages: no process, file or clock."""

from functools import partial

from hypothesis import given, settings
from hypothesis import strategies as st

from emberglass_engine import events
from emberglass_engine.job_options import JobOptions
from emberglass_engine.lineage.narrow import UnionRDD
from emberglass_engine.lineage.pipeline import PipelinedRDD
from emberglass_engine.lineage.rdd import Storage
from emberglass_engine.lineage.shuffled import ShuffledRDD
from emberglass_engine.lineage.sources import SourceRDD
from emberglass_engine.lineage.step import Call, Step
from emberglass_engine.scheduler import messages as m
from emberglass_engine.scheduler.dag_scheduler import DAGScheduler
from emberglass_engine.scheduler.job import Job, JobFailure
from emberglass_engine.shuffle.block import MapStatus
from emberglass_engine.worker.protocol import BlockReport, DropBlocks, Failure, TaskReport

CALL = Call(0, "test", None)


def source(partitions=2):
    return SourceRDD(Step(CALL), partial(range, partitions), iter)


def narrow(parent):
    return PipelinedRDD(parent, [Step(CALL)], b"", keeps_keys=False)


def wide(parent, partitions=2):
    return ShuffledRDD(Step(CALL), parent, b"", partitions)


def cached(rdd):
    rdd.storage = Storage("MEMORY_ONLY", True, False)
    return rdd


class Script:
    """Plays the workers' part, and checks the scheduler's invariants after every message."""

    def __init__(self, workers="AB", deterministic=True, **options):
        self.deterministic = deterministic
        self.scheduler = DAGScheduler(**options)
        self.log, self.running = [], {}
        for worker in workers:
            self.send(m.WorkerReady(worker, worker))

    def send(self, message):
        instructions = self.scheduler.handle(message, now=len(self.log))
        self.log += instructions
        for launch in (each for each in instructions if isinstance(each, m.LaunchTask)):
            assert launch.worker not in self.running, "a worker runs one task at a time"
            self.running[launch.worker] = launch
        live = [(task.stage, task.partition) for task in self.scheduler.tasks.busy.values() if task]
        assert len(live) == len(set(live)), "a partition has one attempt in flight"
        assert not self.scheduler.jobs or self.running or not self.scheduler.tasks.addresses, "a job is stuck"

    def submit(self, rdd, partitions=None, **options):
        job = Job(rdd, range(len(rdd.partitions)) if partitions is None else partitions, CALL, **options)
        self.send(m.JobSubmitted(job))
        return job

    def finish(self, worker, failure=None, result=b"x"):
        _, stage, _, spec = self.running.pop(worker)
        if None in spec.inputs.shuffles.values():
            failure = Failure("fetch")
        computed = [(rdd.id, spec.partition) for rdd in stage.rdds if rdd.storage]
        blocks = tuple(
            BlockReport(block, "stored", 1) for block in computed if block not in spec.inputs.cached
        )
        report = TaskReport(spec.id, None, () if failure else blocks, failure)
        if not failure and stage.shuffle:
            checksum = 0 if self.deterministic else spec.id
            report = report._replace(map_status=MapStatus(worker, f"{worker}/{spec.id}", {}, None, checksum))
        elif not failure:
            report = report._replace(result=[result])
        self.send(m.TaskFinished(worker, report))

    def lose(self, worker, replacement, on_purpose=False):
        self.running.pop(worker, None)
        self.send(m.WorkerLost(worker, "died", on_purpose))
        self.send(m.WorkerReady(replacement, replacement))

    def run_out(self):
        while self.running:
            self.finish(next(iter(self.running)))

    def of(self, kind):
        return [each for each in self.log if isinstance(each, kind)]

    def launched(self):
        return [(task.stage, task.partition) for task in self.of(events.TaskStart)]


def test_narrow_steps_share_a_stage_and_a_shuffle_cuts_it():
    script = Script()
    script.submit(narrow(wide(narrow(narrow(source())), 3)))
    (start,) = script.of(events.JobStart)
    assert [(len(stage.steps), stage.partitions, stage.parents) for stage in start.stages] == [
        (3, 2, ()),
        (2, 3, (0,)),
    ]
    script.finish("A")
    assert script.launched() == [(0, 0), (0, 1)], "no reducer starts while a map task runs"
    script.run_out()
    assert script.launched()[2:] == [(1, 0), (1, 1), (1, 2)]
    assert [end.outcome for end in script.of(events.JobEnd)] == ["succeeded"]


def test_a_finished_shuffle_is_skipped_with_its_ancestors():
    script, rdd = Script(), wide(wide(source()))
    script.submit(rdd)
    script.run_out()
    script.log.clear()
    script.submit(rdd)
    script.run_out()
    assert {each.stage: each.reason for each in script.of(events.StageSkipped)} == dict.fromkeys(
        (3, 4), "shuffle_reused"
    )
    assert script.launched() == [(5, 0), (5, 1)]


def test_a_cached_rdd_hides_its_shuffle_and_draws_tasks_to_its_blocks():
    script, rdd = Script(), cached(wide(source()))
    script.submit(rdd, [1])
    script.run_out()
    script.submit(rdd, [1, 0])
    script.run_out()
    script.send(m.ShuffleUnreachable(rdd.dependencies[0].shuffle_id))
    script.log.clear()
    script.submit(narrow(rdd))
    assert [each.reason for each in script.of(events.StageSkipped)] == ["cached"]
    assert {launch.spec.partition: worker for worker, launch in script.running.items()} == {1: "A", 0: "B"}
    assert not any(launch.spec.inputs.shuffles for launch in script.running.values())


def test_an_idle_worker_takes_a_task_whose_block_is_on_a_busy_one():
    script, rdd = Script("A"), cached(source())
    script.submit(rdd)
    script.run_out()
    script.send(m.WorkerReady("B", "B"))
    script.submit(rdd)
    assert script.running["B"].spec.inputs.cached[rdd.id, 1].worker == "A"


def test_a_lost_worker_costs_only_its_own_map_output():
    script = Script()
    script.submit(wide(source()))
    script.finish("A")
    script.finish("B")
    script.finish("A")
    script.lose("B", "C")
    script.run_out()
    assert script.launched() == [(0, 0), (0, 1), (1, 0), (1, 1), (0, 1), (1, 1)]
    assert sorted(each.partition for each in script.of(m.AcceptReport) if each.report.result) == [0, 1]


def test_a_missing_file_reruns_the_map_task_that_wrote_it():
    script, rdd = Script(), wide(source(), 1)
    script.submit(rdd)
    script.finish("A")
    script.finish("B")
    script.finish("A", Failure("fetch", missing_map_output=(rdd.dependencies[0].shuffle_id, "B/1")))
    script.run_out()
    assert script.launched()[2:] == [(1, 0), (0, 1), (1, 0)]


def test_a_task_that_keeps_killing_its_worker_stops_at_the_fourth():
    script = Script("0")
    script.submit(source(1))
    for worker in range(4):
        assert not script.of(m.FinishJob)
        script.lose(str(worker), str(worker + 1))
    (finish,) = script.of(m.FinishJob)
    assert (finish.failure.reason, finish.failure.attempts) == ("worker_died", 4)


def test_an_exception_ends_the_job_and_kills_its_other_tasks():
    script = Script()
    script.submit(source(5))
    script.finish("A", Failure("error", "ZeroDivisionError"))
    assert [kill.worker for kill in script.of(m.KillTask)] == ["B"]
    assert [end.error for end in script.of(events.JobEnd)] == ["ZeroDivisionError"]
    script.finish("B")
    assert len(script.launched()) == 2
    assert not script.of(m.AcceptReport), "a killed task counts for nothing, even if it finished"


def test_max_failures_allows_retries():
    script = Script("A", max_failures=2)
    script.submit(source(1))
    script.finish("A", Failure("error"))
    script.run_out()
    assert [task.attempt for task in script.of(events.TaskStart)] == [0, 1]
    assert script.of(m.FinishJob)[0].failure is None


def test_jobs_share_a_running_stage_and_it_outlives_the_one_that_is_cancelled():
    script, rdd = Script(), wide(source())
    first, second = script.submit(rdd), script.submit(narrow(rdd))
    script.send(m.JobsAborted(lambda job: job is first, JobFailure("cancelled")))
    assert not script.of(m.KillTask)
    script.run_out()
    assert script.launched() == [(0, 0), (0, 1), (2, 0), (2, 1)]
    assert script.of(m.FinishJob)[-1] == (second, None)


def test_results_past_the_limit_end_the_job():
    script = Script(max_result_size=5)
    script.submit(source(3))
    script.finish("A", result=b"abc")
    script.finish("B", result=b"abc")
    assert script.of(m.FinishJob)[0].failure.reason == "result_too_large"


def test_a_block_stored_after_unpersist_is_dropped():
    script, rdd = Script("A"), cached(source(1))
    script.submit(rdd)
    script.send(m.BlocksRemoved(rdd.id, None, "unpersisted"))
    script.run_out()
    assert script.of(m.TellWorker) == [("A", DropBlocks(rdd.id, 0))]


def test_a_labelled_job_leaves_no_shuffle_output():
    script, rdd = Script(), wide(source())
    script.submit(rdd, options=JobOptions(label="%glom"))
    script.run_out()
    script.submit(rdd)
    assert not script.of(events.StageSkipped)


def test_a_look_and_a_real_job_never_share_a_running_stage():
    look, real = JobOptions(label="%glom"), JobOptions()
    for first, second in ((look, real), (real, look)):
        script, rdd = Script(), wide(source())
        script.submit(rdd, options=first)
        script.submit(rdd, options=second)
        script.run_out()
        accepted = [each.job.options for each in script.of(m.AcceptReport) if each.report.map_status]
        assert accepted.count(real) == 2, "the real job's accumulators count every map task once"
        assert [each.failure for each in script.of(m.FinishJob)] == [None, None]
        assert script.scheduler.outputs.is_complete(rdd.dependencies[0])


def test_a_job_that_waits_for_a_look_can_be_cancelled():
    script, rdd = Script(), wide(source())
    script.submit(rdd, options=JobOptions(label="%glom"))
    waiting = script.submit(rdd)
    script.send(m.JobsAborted(lambda job: job is waiting, JobFailure("cancelled")))
    script.run_out()
    assert [bool(each.failure) for each in script.of(m.FinishJob)] == [True, False]


def test_a_job_with_no_partitions_ends_at_once():
    script = Script()
    script.submit(wide(source(0), 0))
    assert script.of(m.FinishJob)[0].failure is None
    assert not script.launched()


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(["finish", "finish", "finish", "lose", "job"]), st.integers(0, 9))),
    st.booleans(),
)
def test_every_job_ends_with_all_its_results_whatever_is_lost_when(moves, deterministic):
    shared = cached(wide(source(3), 3))
    rdds = [wide(UnionRDD(Step(CALL), [wide(shared), narrow(wide(shared))])), narrow(shared), wide(shared, 4)]
    script = Script("ABC", deterministic)
    jobs = [script.submit(rdds[0])]
    for turn, (move, choice) in enumerate(moves):
        if move == "job":
            jobs.append(script.submit(rdds[choice % 3]))
        elif move == "lose":
            script.lose(list(script.scheduler.tasks.addresses)[choice % 3], str(turn), on_purpose=True)
        elif script.running:
            script.finish(list(script.running)[choice % len(script.running)])
    script.run_out()
    assert {finish.job: finish.failure for finish in script.of(m.FinishJob)} == dict.fromkeys(jobs)
    for job in jobs:
        results = [
            each.partition for each in script.of(m.AcceptReport) if each.job is job and each.report.result
        ]
        assert sorted(results if deterministic else set(results)) == list(job.partitions)
