import errno
import hashlib
import json
import os
import random
import shutil
import stat
import zipfile
from pathlib import Path

import pytest

import insemb
from insemb import InsembError, pack, storage, unpack


@pytest.fixture
def packed(built, tmp_path):
    pack(tmp_path / "first.pack")
    return tmp_path / "first.pack"


@pytest.fixture
def laptop(packed, tmp_path):
    unpack(packed, home=tmp_path / "laptöp")
    return tmp_path / "laptöp"


@pytest.fixture
def newer(built, laptop, tmp_path):
    built.edit("dim = 16", "dim = 12")
    built.edit("threads = 1", "")
    built.run()
    pack(tmp_path / "second.pack", documents=True)
    return tmp_path / "second.pack"


def answers(home):
    models = [insemb.load(lang, home=home) for lang in ("nl", "fr")]
    return (
        insemb.neighbours(models[0], ["schade"] * 60, to=models[1]),
        insemb.translate(["risicomarge", "schip"], "nl", ["en", "fr"], home=home),
        insemb.glossary("nl", "en,fr", ["premie", "eigen vermogen"], home=home),
        [insemb.aligned(lang, home=home).facts for lang in ("nl", "fr")],
    )


def correct(folder, home, term, translation):
    (folder / "mended.csv").write_text(f"nl,en\n{term},{translation}\n")
    insemb.correct(folder / "mended.csv", home=home)


def rewritten(path, change):
    """A pack whose files were changed, and whose list was made to fit."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name != "pack.json"}
    change(files)
    listed = {
        getattr(name, "filename", name): {"bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        for name, content in files.items()
    }
    with zipfile.ZipFile(path.with_name("changed.pack"), "w") as archive:
        for name, content in (files | {"pack.json": json.dumps({"format": 1, "files": listed})}).items():
            archive.writestr(name, content)
    return path.with_name("changed.pack")


def named(files, start, end):
    return next(name for name in files if name.startswith(start) and name.endswith(end))


def test_a_laptop_answers_as_the_server_does_and_fits_nothing(built, home, tmp_path, monkeypatch, snapshot):
    built.write("late.txt", "en", 60, seed=9)
    insemb.retrain("en", built.folder / "late.txt")  # The maps and an index are now stale.
    correct(tmp_path, home, "schip", "vessel")
    written = pack(tmp_path / "all.pack")
    read = unpack(tmp_path / "all.pack", home=tmp_path / "laptop")
    assert read == written and read.aligned == ["fr", "nl"] and len(read.models) == 6
    expected, before = answers(home), snapshot(tmp_path / "laptop")
    shutil.rmtree(home)
    for name in "space.fit_map", "index._build":
        monkeypatch.setattr(f"insemb.crosslingual.{name}", lambda *_: pytest.fail("it was fitted again"))
    monkeypatch.setattr("insemb.crosslingual.index._DIRECT_SCORES", 0)
    found = answers(tmp_path / "laptop")
    assert [word for word, _ in found[0][0]] == [word for word, _ in expected[0][0]] and found[1:] == expected[1:]
    assert found[1][1].translations[0].term == "vessel" and snapshot(tmp_path / "laptop") == before


def test_a_pack_holds_what_was_asked_for_and_no_documents(built, tmp_path):
    assert pack(tmp_path / "nl.pack", "nl").models == ["en/general", "en/insurance", "nl/general", "nl/insurance"]
    with zipfile.ZipFile(tmp_path / "nl.pack") as archive:
        assert archive.testzip() is None
        kinds = {name.split("/")[1] for name in archive.namelist() if "/" in name}
    assert kinds == {"models", "bitext", "maps", "indexes"}
    with pytest.raises(InsembError, match="There is no model de/general"):
        pack(tmp_path / "de.pack", "de")
    with pytest.raises(InsembError, match="There are no models"):
        pack(tmp_path / "de.pack", home=tmp_path / "empty")


def test_a_model_without_its_documents_is_not_retrained_away(built, tmp_path):
    pack(tmp_path / "nl.pack", "nl")
    unpack(tmp_path / "nl.pack", home=tmp_path / "bare")
    assert insemb.documents("nl", home=tmp_path / "bare") == insemb.documents("nl")
    built.write("mine.txt", "nl", 60, seed=9)
    with pytest.raises(InsembError, match="without its documents"):
        insemb.retrain("nl", built.folder / "mine.txt", home=tmp_path / "bare")


def test_the_next_pack_replaces_the_last_and_keeps_the_laptops_own_work(built, laptop, newer, home, tmp_path):
    correct(tmp_path, laptop, "schip", "boat")
    for term, translation in ("schip", "vessel"), ("huis", "dwelling"):
        correct(tmp_path, home, term, translation)
    for translation in "dwelling", "home":
        correct(tmp_path, home, "huis", translation)
        pack(newer, documents=True)
        unpack(newer, home=laptop)
        entries = insemb.translate(["schip", "huis"], "nl", "en", home=laptop)
        assert [each.translations[0].term for each in entries] == ["boat", translation]
    assert insemb.load("nl", home=laptop).dim == 12 and len(list(laptop.glob("nl/models/general/*/"))) == 1

    built.write("mine.txt", "nl", 60, seed=9)
    [mine] = insemb.retrain("nl", built.folder / "mine.txt", home=laptop).models
    assert len(mine.manifest["documents"]) == 2
    with pytest.raises(InsembError, match=r"would replace what was built in .*: nl/insurance\. "):
        unpack(newer, home=laptop)
    assert insemb.load("nl", home=laptop).folder == mine.folder
    unpack(newer, replace=True, home=laptop)
    assert len(insemb.documents("nl", home=laptop)) == 2
    assert insemb.load("nl", home=laptop).folder.name == insemb.load("nl").folder.name


def test_unpacking_again_mends_a_damaged_model(packed, laptop, snapshot):
    before = snapshot(laptop)
    next(laptop.glob("nl/models/insurance/*/vectors.npy")).write_bytes(b"")
    unpack(packed, home=laptop)
    assert snapshot(laptop) == before


def test_a_damaged_pack_changes_nothing(newer, laptop, snapshot, tmp_path):
    whole, before, rng = newer.read_bytes(), snapshot(laptop), random.Random(0)
    unpack(newer, home=tmp_path / "reference")
    with zipfile.ZipFile(newer) as archive:
        directory = archive.start_dir
    refused = 0
    for trial in range(30):
        at = rng.randrange(directory if trial % 2 else 0, len(whole))
        newer.write_bytes(whole[:at] + (bytes([whole[at] ^ 1 << trial % 8]) + whole[at + 1 :] if trial % 5 else b""))
        try:
            unpack(newer, home=tmp_path / f"trial{trial}" if trial % 2 else laptop)
        except InsembError:
            refused += 1
            assert snapshot(laptop) == before and not snapshot(tmp_path / f"trial{trial}")
        else:  # It hit a field that says nothing, such as a date.
            assert snapshot(tmp_path / f"trial{trial}") == snapshot(tmp_path / "reference")
    assert refused > 20


def test_a_change_that_keeps_the_zip_valid_is_caught_by_its_digest(packed, tmp_path):
    with zipfile.ZipFile(packed) as source, zipfile.ZipFile(tmp_path / "changed.pack", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"premie", b"primie"))
    with pytest.raises(InsembError, match="has another checksum"):
        unpack(tmp_path / "changed.pack", home=tmp_path / "laptop")


def test_paths_links_and_sizes_that_pack_never_writes_are_refused(packed, laptop, tmp_path, snapshot):
    version = next(laptop.glob("nl/models/general/*/")).relative_to(laptop).as_posix()
    link, bomb = zipfile.ZipInfo(f"{version}/link.npy"), zipfile.ZipInfo(f"{version}/zeros.npy")
    link.external_attr, bomb.compress_type = (stat.S_IFLNK | 0o777) << 16, zipfile.ZIP_DEFLATED
    names = ["../outside.json", str(tmp_path / "outside.json"), f"{version}/../../../../../outside.json", "nl/lock"]
    names += ["C:/a.json", f"{version}/..\\a.json", f"{version}/con.npy", f"{version}/a.npy:b", f"{version}/a.npy\n"]
    cases = [(lambda files, name=name: files.update({name: b"{}"}), "no place for") for name in names]

    def edited(start, **facts):
        def change(files):
            name = named(files, start, "manifest.json")
            files[name] = json.dumps(json.loads(files[name]) | facts).encode()

        return change

    cases += [
        (lambda files: files.update({link: b"../.."}), "a link"),
        (lambda files: files.update({bomb: bytes(1 << 22)}), "compressed"),
        (lambda files: files.update({"nl/bitext/0123456789ab/keys.npy": b""}), "second version"),
        (lambda files: files.pop(named(files, "nl/models", "norms.npy")), "norms.npy is damaged"),
        (lambda files: files.update({"corrections/manifest.json": b'{"format": 1, "entries": [1]}'}), "whole pack"),
        (edited("nl/models", lang="../.."), "not sound"),
        (edited("nl/models", arrays=["../counts"]), "not sound"),
        (edited("nl/bitext", pivot="../.."), "not sound"),
        (edited("nl/maps", format=2), "newer insemb"),
    ]
    for change, message in cases:
        changed = rewritten(packed, change)
        before = snapshot(tmp_path)
        with pytest.raises(InsembError, match=message):
            unpack(changed, home=laptop)
        assert snapshot(tmp_path) == before

    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr(f"{version}/more.npy", b"")
        archive.filelist[-1].file_size = archive.filelist[-1].compress_size = 1 << 40
    with pytest.raises(InsembError, match="more than its own size"):
        unpack(packed, home=laptop)


def test_a_pack_that_would_fill_the_disk_is_refused(packed, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=packed.stat().st_size + 1000)
    monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    with pytest.raises(InsembError, match="free disk space"):
        unpack(packed, home=tmp_path / "laptop")
    assert not list((tmp_path / "laptop").iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_link_in_the_home_folder_is_not_followed_out_of_it(packed, tmp_path):
    for name in "laptop", "outside":
        (tmp_path / name).mkdir()
    (tmp_path / "laptop" / "nl").symlink_to(tmp_path / "outside")
    with pytest.raises(InsembError, match="a link that leaves the home folder"):
        unpack(packed, home=tmp_path / "laptop")
    assert not list((tmp_path / "outside").iterdir())


def test_a_failure_halfway_leaves_the_earlier_home_whole(newer, laptop, snapshot, monkeypatch):
    before = snapshot(laptop)
    for owner, name, calls in (
        (Path, "rename", 0),
        (Path, "rename", 9),
        (storage, "write_json", 5),
        (storage, "write_json", 17),
    ):
        original, left = getattr(owner, name), iter(range(calls, -1, -1))

        def failing(*arguments, original=original, left=left):
            if next(left, None) == 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return original(*arguments)

        with monkeypatch.context() as patch, pytest.raises(InsembError, match="the disk is full"):
            patch.setattr(owner, name, failing)
            unpack(newer, home=laptop)
        assert snapshot(laptop) == before


def test_a_home_with_another_pivot_is_refused(built, packed, tmp_path):
    insemb.align({lang: built.folder / f"law.{lang}.txt" for lang in ("en", "fr")}, pivot="fr", home=tmp_path / "other")
    with pytest.raises(InsembError, match="another pivot"):
        unpack(packed, replace=True, home=tmp_path / "other")
