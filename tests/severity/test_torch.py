"""Encoders and the network. The encoders are tiny, with random weights, so nothing is downloaded."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from storms import QUICK, storms

from insemb import severity
from insemb.severity import torch_process

_MAKE = """
import sys, string, numpy, torch, transformers as t
folder, sizes = sys.argv[1], dict(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32)
torch.manual_seed(0)
words = "[PAD] [UNK] [CLS] [SEP] [MASK]".split() + [mark + c for mark in ("", "##") for c in string.ascii_lowercase]
tokeniser = t.BertTokenizer({word: at for at, word in enumerate(words)})
network = t.BertModel(t.BertConfig(vocab_size=len(words), max_position_embeddings=64, **sizes)).eval()
tokeniser.save_pretrained(folder + "/bert"), network.save_pretrained(folder + "/bert")
rows = [network(**tokeniser(text, return_tensors="pt")).last_hidden_state[0].mean(0) for text in sys.argv[2:]]
numpy.save(folder + "/plain.npy", torch.stack(rows).detach().numpy())
t.ViTModel(t.ViTConfig(image_size=32, patch_size=8, **sizes)).save_pretrained(folder + "/vit")
open(folder + "/vit/preprocessor_config.json", "w").write('{"size": 32}')
"""
TEXTS = ["roof", "a barn burned down", "hail", "roofs"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    subprocess.run([sys.executable, "-c", _MAKE, folder, *TEXTS], check=True)
    return folder


def test_batches_give_what_one_text_at_a_time_gives_and_are_cached(tiny, monkeypatch):
    found = severity.Encoder(tiny / "bert").texts(TEXTS)
    np.testing.assert_allclose(found, np.load(tiny / "plain.npy"), atol=0.04)
    long = severity.Encoder(tiny / "bert").texts(["a " * 70 + ending * 50 for ending in ("b ", "c ")])
    assert abs(long[0] - long[1]).max() > 0.1
    monkeypatch.setattr(torch_process, "call", None)
    np.testing.assert_array_equal(severity.Encoder(tiny / "bert").texts(TEXTS[::-1]), found[::-1])


def test_a_model_keeps_its_encoder(tiny, tmp_path, home):
    shutil.copytree(tiny / "bert", tmp_path / "bert")
    model = severity.train(storms(80), tmp_path / "out", target="loss", embeddings=tmp_path / "bert", settings=QUICK)
    before = model.predict(storms(8, seed=1))["prediction"]
    for folder in (tmp_path / "bert", home):
        shutil.rmtree(folder)
    np.testing.assert_allclose(
        severity.load(tmp_path / "out").predict(storms(8, seed=1))["prediction"], before, rtol=0.02
    )


def test_images_carry_a_score(tiny, tmp_path):
    random = np.random.default_rng(0)
    damaged = random.integers(2, size=80)
    for at, each in enumerate(damaged):
        Image.fromarray(random.integers(0, [250, 130 + 120 * each, 250], (40, 50, 3), np.uint8)).save(
            tmp_path / f"{at}.png"
        )
    pd.DataFrame({"roof": ["", *(f"{at}.png" for at in range(1, 80))], "damaged": damaged}).to_csv(
        tmp_path / "t.csv", index=False
    )
    model = severity.train(
        tmp_path / "t.csv", target="damaged", image="roof", image_encoder=tiny / "vit", settings=QUICK
    )
    assert model.validation["ks"] > 0.9


def test_the_network_learns_what_regression_cannot(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"wind": random.normal(size=1500), "floors": random.normal(size=1500), "kind": "brick"})
    table["loss"] = 10 ** (4 + 0.5 * table["wind"] * table["floors"] + random.normal(0, 0.1, 1500))
    table.loc[:20, "wind"] = np.nan
    settings = replace(QUICK, learners=("network",), folds=2)
    scores = severity.train(table, tmp_path / "out", target="loss", settings=settings).validation
    assert scores["rmse_log10"] < 0.5 * scores["baselines"]["multiple regression"]["rmse_log10"]
    new = pd.DataFrame({"wind": [1.5, np.nan], "floors": 1.5, "kind": "straw"})
    assert np.log10(severity.load(tmp_path / "out").predict(new)["prediction"]).tolist() == pytest.approx(
        [5.1, 4], abs=0.5
    )
    assert "torch" not in sys.modules
