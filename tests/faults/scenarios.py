"""The faults. Each takes the stack, harms it, and sees it recover. Raters vote throughout."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec

import psutil
from django.conf import settings
from django.db import connection, transaction

from beholder.platform.jobs.broker import wake
from beholder.platform.models import Job, Worker
from tests.annotations.editing import deed, make_campaign
from tests.faults import clients, disks
from tests.faults.audit import check_files
from tests.faults.jobs import assert_imported, done, held_import, plan, quiet_import
from tests.faults.kinds import JOBS, pool_of
from tests.faults.outcomes import assert_same
from tests.faults.stack import Serve, Skipped, until
from tests.faults.tripwire import MOMENTS
from tests.servers import free_port, has_ended
from tests.support import BEHOLDER

# The short form leaves to one stack what is the same on both.
SHORT = {
    "embedded": "web serve renderer torn-message full-files full-database cut-vote cut-upload twice job",
    "postgresql": "postgresql redis two-servers job",
}
SHORT_KINDS = ["import", "export-tables", "score"]


def faults_for(stack):
    if unknown := settings.JOB_KINDS.keys() ^ JOBS.keys():
        raise LookupError(f"tests/faults/kinds.py and settings.JOB_KINDS differ in: {', '.join(sorted(unknown))}")
    faults = {
        "web": kill_web,
        "serve": kill_serve,
        "renderer": kill_renderer,
        **({"postgresql": kill_database, "redis": kill_broker} if stack.database else {"torn-message": tear_messages}),
        "full-files": disks.fill_files,
        **({} if stack.database else {"full-database": disks.fill_database}),
        "cut-vote": clients.cut_votes,
        "cut-upload": clients.cut_uploads,
        "twice": deliver_twice,
        "two-servers": run_two_servers,
    }
    only = stack.options.only or (SHORT[stack.name].split() if stack.short else [*faults, "job"])
    chosen = [(name, fault) for name, fault in faults.items() if name in only]
    kinds = (stack.options.kinds or (SHORT_KINDS if stack.short else list(JOBS))) if "job" in only else []
    able = [kind for kind in kinds if settings.JOB_KINDS[kind][0] != "neural" or find_spec("torch")]
    os.environ["FAULTS_KINDS"] = " ".join({"score", "import", *able})
    stack.queues = sorted({*stack.queues, *(settings.JOB_KINDS[kind][0] for kind in able)})
    pairs = {}
    return chosen + [(f"job {kind}", partial(kill_in_job, kind=kind, kinds=able, pairs=pairs)) for kind in kinds]


def _queue_pairs(stack, kinds, moments):
    """Of each kind, a job to be killed and a twin that is held back.

    All are queued at once, so that workers have other jobs to die in while a lease runs out.
    """
    stack.workers.kill()
    try:
        for kind in kinds:
            with transaction.atomic():
                job, twin = JOBS[kind](), JOBS[kind]()
                plan(stack, job, *moments(kind))
                Job.objects.filter(pk=twin.pk).update(queue="held")
            yield kind, (job, twin)
    finally:
        stack.workers.start(*stack.queues)


def kill_in_job(stack, *, kind, kinds, pairs):
    def moments(kind):
        return [MOMENTS[kinds.index(kind) % len(MOMENTS)]] if stack.short else MOMENTS

    if kind not in kinds:
        raise Skipped("torch is not installed")
    pairs.update({} if pairs else _queue_pairs(stack, kinds, moments))
    job, twin = pairs[kind]
    try:
        assert done(job, seconds=900).kind == kind
        assert not plan(stack, job).read_text(), "a planned kill did not happen"
        stack.kills += len(moments(kind))
        # Before its twin runs, which would write the same files again, or find its work in the cache.
        check_files(project=job.project_id)
        if kind in ("concepts", "foreground"):
            for cached in (stack.home / "files" / "analysis" / "cache").glob("*/*.npy"):
                cached.unlink()
    finally:
        Job.objects.filter(pk=twin.pk).update(queue=job.queue)
        wake(job.queue)
    assert_same(job, done(twin, seconds=900))


def kill_web(stack):
    for _ in stack.rounds(6):
        time.sleep(stack.random.random() / 5)
        stack.kill(victim := stack.serve.web())
        until(lambda victim=victim: has_ended(victim))
        stack.crowd.flows()


def kill_serve(stack):
    """The command alone, whose children must then go; all of it at once; and with workers of its own, in a job."""
    for turn in stack.rounds(4):
        if turn % 2:
            stack.kill(stack.serve)
        else:
            children = stack.serve.process.children(recursive=True)
            stack.kill(stack.serve.process)
            stack.serve.process.wait()
            until(lambda children=children: all(map(has_ended, children)))
        stack.serve.start()
        stack.crowd.flows()
    if stack.short:
        return
    stack.workers.kill()
    try:
        stack.kill(stack.serve)
        stack.serve.start(workers=True)
        job = quiet_import(600)
        running = Job.objects.filter(pk=job.pk, state="running")
        until(running.filter(done__gt=0).exists)
        name = Worker.objects.filter(queue="bulk").latest("seen_at").name
        worker = psutil.Process(int(name.partition("@")[0].rpartition("-")[2]))
        assert worker in stack.serve.process.children()
        stack.kill(worker)
        until(running.filter(attempt__gt=1).exists)
    finally:
        stack.kill(stack.serve)
        stack.serve.start()
        stack.workers.start(*stack.queues)
    assert_imported(job, 600)


def kill_renderer(stack):
    """While an observer's save is with it: the first kill finds it loading, and later ones find it at work."""
    count = len(stack.rounds(3))
    campaign = make_campaign(pool_of(2 * count), observers=1, beautify=0, uglify=2 * count)
    key, assignments = campaign.observers.get().key, list(campaign.assignments.all())
    with ThreadPoolExecutor(1) as observer:
        for number, assignment in enumerate(assignments):
            renderer, path = stack.serve.renderer(), f"/api/v1/editor/assignments/{assignment.pk}/save"
            saving = observer.submit(stack.crowd.send, "POST", path, deed(), key, expect=204)
            if number % 2 == 0:
                time.sleep(stack.random.random() / 30)
                stack.kill(renderer)
            saving.result()
    assert campaign.pool.included_images().filter(kind="uglified").count() == len(assignments)
    assert not campaign.assignments.filter(result=None).exists()


def kill_database(stack):
    """With a job under way, and with a worker that starts while it is away."""
    crowd = stack.crowd
    for _ in stack.rounds(5):
        with held_import(stack) as job:
            stack.kill(stack.database)
            connection.close()
        try:
            refused = crowd.unavailable
            stack.workers.kill("quick")
            stack.workers.start("quick")
            until(lambda refused=refused: crowd.unavailable > refused + 8)
        finally:
            stack.database.start()
        assert_imported(job)
        pid = stack.workers.processes["quick"].pid
        until(Worker.objects.filter(name__startswith=f"quick-{pid}@").exists)
        # A thread may learn of its stale connection by one failed request, but no more.
        for _ in range(10):
            refused = crowd.unavailable
            crowd.flows(20)
            if crowd.unavailable == refused:
                break
        else:
            raise AssertionError("requests still fail though the database is back")


def kill_broker(stack):
    crowd = stack.crowd
    for _ in stack.rounds(4):
        workers, refused = stack.workers.pids(), crowd.unavailable
        stack.kill(stack.broker)
        try:
            job = clients.upload(stack, expect=202)
            crowd.flows(20)
            assert crowd.unavailable == refused, "raters were turned away while the broker was down"
        finally:
            stack.broker.start()
        assert_imported(job, clients.PHOTOS)
        assert stack.workers.pids() == workers, "a worker ended with the broker"


def tear_messages(stack):
    workers = stack.workers.pids()
    torn = {"0_empty.bulk.msg": "", "0_half.bulk.msg": '{"body": "W1si', "bulk.exchange": '[["bu'}
    for name, content in torn.items():
        (stack.home / "broker" / name).write_text(content)
    assert_imported(quiet_import())
    assert stack.workers.pids() == workers, "a torn message ended a worker"


def deliver_twice(stack):
    stack.workers.start("bulk 2")
    try:
        name = f"bulk-{stack.workers.processes['bulk 2'].pid}@"
        until(Worker.objects.filter(name__startswith=name).exists)
        with held_import(stack) as job:
            for _ in range(10):
                wake("bulk")
            assert_imported(quiet_import())
        assert_imported(job)
    finally:
        stack.workers.kill("bulk 2")


def run_two_servers(stack):
    second = subprocess.run(
        [*BEHOLDER, "serve", "--port", str(free_port())], capture_output=True, text=True, timeout=120
    )
    assert "already running" in second.stderr, second.stderr
    if not stack.database:
        return
    other = Serve(stack.folder / "other-home", stack.log)
    try:
        other.start()
        stack.crowd.ports = [stack.serve.port, other.port]
        stack.crowd.flows(20 if stack.short else 200)
        assert_imported(clients.upload(stack, expect=202, port=other.port), clients.PHOTOS)
        stack.kill(other)
        stack.crowd.flows()
    finally:
        stack.crowd.ports = [stack.serve.port]
        other.kill()
