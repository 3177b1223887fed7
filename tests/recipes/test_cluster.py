import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import insemb
from insemb import InsembError
from insemb.recipes.building import Train
from insemb.recipes.estimates import Estimate

distributed = pytest.importorskip("distributed")

from recipes.local_cluster import LocalCluster, wait_for  # noqa: E402


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LocalCluster(tmp_path_factory.mktemp("dask")) as running:
        running.add_workers(large="4GB", small="1GB")
        yield running


def test_the_cluster_listens_on_loopback_alone(cluster):
    processes = cluster.scheduler, *cluster.workers.values()
    assert {each.laddr.ip for process in processes for each in process.net_connections()} == {"127.0.0.1"}


def test_a_step_goes_to_a_worker_with_enough_memory_or_fails(project, cluster, monkeypatch):
    needs = {"en": 2e9, "nl": 3e9, "fr": 5e9}
    monkeypatch.setattr(Train, "estimate", lambda step: Estimate(memory=needs[step.lang]))
    project.edit('[retrain]\ndocuments = "reports"\n[align]\nparallel = "law.{lang}.txt"\n', "")
    run = project.run(scheduler=cluster.address)
    assert [(each.step, "largest worker has 3.8 GB" in each.error) for each in run.failed] == [("train fr", True)]
    assert [each.worker for each in run.steps if each.step.startswith("train")] == ["large", "large", None]
    assert insemb.load("nl").dim == insemb.load("en").dim == 16


def test_a_worker_that_does_not_see_the_home_folder_is_named(project, cluster, monkeypatch):
    monkeypatch.setattr("insemb.recipes.cluster.storage.write_bytes", lambda *_: None)
    with pytest.raises(InsembError, match=r"The worker .* does not see .* Mount the home folder"):
        project.run(scheduler=cluster.address)


def test_a_scheduler_that_is_not_there(project, monkeypatch):
    monkeypatch.setattr("insemb.recipes.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in f"tcp://127.0.0.1:{closed.getsockname()[1]}", "", "nonsense://":
            with pytest.raises(InsembError, match="Give the address that `dask scheduler` prints"):
                project.run(scheduler=address)


def test_a_worker_is_killed_while_it_trains(project, cluster, home, tmp_path):
    """The other one goes on from its checkpoint, and reaches the very model that an undisturbed run gives."""
    project.write("general.nl.txt", "nl", 6000)
    project.edit("[retrain]", "[train.nl]\nepochs = 60\nsample = 0\n[retrain]")
    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.run(exec, "import insemb.embedding.trainer as trainer; trainer.CHECKPOINT_SECONDS = 0.05", {})

    with ThreadPoolExecutor() as pool:
        running = pool.submit(project.run, scheduler=cluster.address)
        wait_for(lambda: (home / "nl" / "checkpoints" / "general" / "current.json").exists() or running.done())
        lock = str(home / "nl" / "lock")
        [victim] = [name for name, each in cluster.workers.items() if lock in {file.path for file in each.open_files()}]
        cluster.workers[victim].kill()
        assert not (home / "nl" / "models").exists()
        run = running.result(timeout=300)

    [survivor] = cluster.workers.keys() - {victim}
    assert {each.status for each in run.steps} == {"done"}
    assert next(each.worker for each in run.steps if each.step == "train nl") == survivor
    assert "Resuming from a checkpoint" in (cluster.folder / f"{survivor}.log").read_text()
    assert not project.run(home=tmp_path / "alone").failed
    for lang in "en", "nl", "fr":
        assert np.array_equal(insemb.load(lang).vectors, insemb.load(lang, home=tmp_path / "alone").vectors)
    assert insemb.translate(["risicomarge"], "nl", "fr")[0].translations[0].term == "marge de risque"
    assert project.changes(scheduler=cluster.address) == {}


def test_a_run_ends_when_all_workers_have_gone(project, cluster, home, monkeypatch):
    monkeypatch.setattr("insemb.recipes.cluster.WORKER_SECONDS", 0)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(project.run, scheduler=cluster.address)
        wait_for(lambda: (home / "recipes" / "read").exists() or running.done())
        for worker in cluster.workers.values():
            if worker.poll() is None:
                worker.kill()
        with pytest.raises(InsembError, match="All workers have gone"):
            running.result(timeout=60)


def test_a_run_ends_when_the_scheduler_has_gone(project, cluster, caplog):
    cluster.add_workers(late="4GB")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(project.run, scheduler=cluster.address, home=project.folder / "home")
        wait_for(lambda: (project.folder / "home" / "recipes" / "read").exists() or running.done())
        cluster.scheduler.kill()
        with pytest.raises(InsembError, match="goes on"):
            running.result(timeout=60)
    assert "Traceback" not in caplog.text
