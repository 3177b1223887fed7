import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from samples import TOPICS, dump, topic_text, varied_pages

import insemb
from insemb import InsembError, Settings, storage
from insemb.embedding import trainer
from insemb.embedding.checkpoint import Checkpoint
from insemb.embedding.simd import aligned_rows
from insemb.embedding.spelling import FEWEST_GROUPS, GROUP_SIZES, PRIOR_WORDS, spelling_vectors

SMALL = Settings(dim=24, epochs=5, sample=0, threads=1)


@pytest.mark.parametrize(
    "settings",
    [
        Settings(),
        Settings(cbow=True),
        replace(SMALL, threads=8),
        replace(SMALL, window=50, negative=100, learning_rate=0.1),
        replace(SMALL, window=1, negative=1, dim=7),
    ],
)
def test_words_of_a_topic_come_together(topics, settings):
    model = insemb.train_text("en", topics, settings)
    for topic in TOPICS:
        assert {term for term, _ in model.similar(topic[0], n=7)} == set(topic[1:])


def test_a_seed_repeats_exactly(topics):
    first, again, other = (
        np.array(insemb.train_text("en", topics, replace(SMALL, seed=seed)).vectors) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_every_token_is_trained_once_an_epoch_with_a_comparable_loss(tmp_path):
    text = topic_text() + topic_text(4000).replace("\n", " ")
    (tmp_path / "uneven.txt").write_text(text, "utf-8")
    runs = [insemb.train_text("en", tmp_path / "uneven.txt", replace(SMALL, threads=n)).manifest for n in (1, 3)]
    assert [run["tokens_trained"] for run in runs] == [5 * len(text.split())] * 2
    assert runs[0]["losses"][-1] == pytest.approx(runs[1]["losses"][-1], rel=0.1)


def test_what_retraining_needs_is_stored(model, topics):
    assert model.inputs.shape == model.outputs.shape == model.vectors.shape == (24, 24)
    assert model.counts.tolist() == [topics.read_text("utf-8").split().count(word) for word in model.words]


def test_passes_follow_the_size():
    assert [Settings().for_corpus(tokens).epochs for tokens in (10**5, 2 * 10**7, 3 * 10**9)] == [60, 22, 2]


def test_the_vocabulary_has_a_cap(topics):
    assert len(insemb.train_text("en", topics, replace(SMALL, max_vocab=10))) == 10


def test_resuming_gives_the_uninterrupted_result(topics, monkeypatch, capsys):
    settings = replace(SMALL, epochs=30)
    earlier = insemb.train_text("en", topics, settings)
    save = Checkpoint.save

    def save_and_stop(checkpoint, state):
        save(checkpoint, state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "CHECKPOINT_SECONDS", 0.005)
        patch.setattr(Checkpoint, "save", save_and_stop)
        insemb.train_text("en", topics, settings)
    assert insemb.load("en").folder == earlier.folder
    assert np.array_equal(insemb.train_text("en", topics, settings).vectors, earlier.vectors)
    assert "Resuming from a checkpoint" in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_stopped_process_loses_nothing(model, topics, home, name):
    start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "  # Background jobs ignore it.
    start += "import insemb.cli, insemb.embedding.trainer as t; t.CHECKPOINT_SECONDS = 0.05; insemb.cli.main()"
    command = [sys.executable, "-c", start, *"train-text --lang en --sample 0 --epochs 300 --threads 1".split(), topics]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        while not (home / "en/checkpoints/general/current.json").exists() and run.poll() is None:
            time.sleep(0.005)
        with pytest.raises(InsembError, match="Another insemb run"):
            insemb.train_text("en", topics, SMALL)
        run.send_signal(getattr(signal, name))
        assert "Traceback" not in run.communicate()[1] and run.returncode != 0
    assert insemb.load("en").folder == model.folder
    assert "Resuming" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert insemb.load("en").dim == Settings.dim
    assert not (home / "en/checkpoints/general").exists()


@pytest.mark.parametrize("full_at", ["units.npy", "inputs.npy", "vectors.npy", "manifest.json", "current.json"])
def test_a_full_disk_leaves_the_earlier_model(model, topics, monkeypatch, full_at):
    replace_file = storage.Path.replace

    def fail(draft, target):
        if target.name == full_at:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace_file(draft, target)

    monkeypatch.setattr(storage.Path, "replace", fail)
    with pytest.raises(InsembError, match="the disk is full"):
        insemb.train_text("en", shutil.copy(topics, topics.with_name("other.txt")), SMALL)
    assert np.array_equal(insemb.load("en").vectors, model.vectors)


def test_tokens_are_reused_until_the_file_changes(model, topics, home, capsys):
    insemb.train_text("en", topics, replace(SMALL, dim=8))
    assert "reusing their tokens" in capsys.readouterr().err
    topics.write_text(topic_text().replace("storm", "gale"), "utf-8")
    assert "gale" in insemb.train_text("en", topics, SMALL)
    assert len(list((home / "en" / "tokens").iterdir())) == 1


def test_a_dump_must_be_in_the_language(tmp_path, topics):
    (tmp_path / "de.xml").write_bytes(dump(varied_pages(5), "de"))
    with pytest.raises(InsembError, match=r"de\.xml says .* 'de', not 'nl'"):
        insemb.train_wiki("nl", tmp_path / "de.xml")
    with pytest.raises(InsembError, match="not a Wikipedia dump"):
        insemb.train_wiki("nl", topics)
    assert next(iter(insemb.sentences("nl", tmp_path / "de.xml"))) == ["title", "0", "0"]
    assert insemb.models() == []


@pytest.mark.parametrize(
    ("text", "cause"), [("a few words", "too little text"), (" \n", "too little"), ("aa\nbb\n" * 9, "no two words")]
)
def test_nothing_to_learn_from(tmp_path, text, cause):
    (tmp_path / "small.txt").write_text(text)
    with pytest.raises(InsembError, match=cause):
        insemb.train_text("en", tmp_path / "small.txt", SMALL)


def test_spelling_vectors_against_brute_force():
    words = ["risk", "risks", "risky", "brisk", "banana", "ananas", "zoë", "zoës", "r1sk", "a"]
    vectors, result = aligned_rows(len(words), 40), aligned_rows(len(words), 40)
    vectors[:] = np.random.default_rng(0).normal(size=vectors.shape)
    spelling_vectors(words, vectors, result, threads=2)
    groups = [
        {f"<{word}>"[at : at + size] for size in GROUP_SIZES for at in range(len(word) + 3 - size) if word.isalpha()}
        for word in words
    ]
    for row, own in enumerate(groups):
        others = [[other for other in range(len(words)) if other != row and group in groups[other]] for group in own]
        expected = sum(vectors[rows].sum(axis=0) / (len(rows) + PRIOR_WORDS) for rows in others)
        np.testing.assert_allclose(result[row], expected / max(len(own), FEWEST_GROUPS), atol=1e-5)


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_the_loss_is_the_same_on_any_number_of_threads(topics, threads):
    one, many = (
        insemb.train_text("en", topics, replace(SMALL, threads=n)).manifest["losses"][-1] for n in (1, threads)
    )
    assert many == pytest.approx(one, rel=0.15)
