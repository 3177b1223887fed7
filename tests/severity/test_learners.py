import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from insemb.severity.design import Block, Design
from insemb.severity.learners.linear import Linear, _System
from insemb.severity.learners.problem import Problem


def test_the_solver_gives_the_ridge_of_scikit_learn():
    random = np.random.default_rng(0)
    words, columns = sparse.random_array((300, 500), density=0.03, rng=0, format="csr"), random.normal(size=(300, 4))
    y, weights = random.normal(size=300), random.uniform(0, 2, 300)
    start = np.zeros((504, 1), np.float32)
    ours = _System([columns, words], np.ones(300)).solve(
        np.array([0.5, 0.5]), y[:, None], weights[:, None], start, 1e-6
    )
    theirs = Ridge(2, fit_intercept=False).fit(np.hstack([words.toarray(), columns]), y, weights).coef_
    np.testing.assert_allclose(ours[:, 0], theirs, atol=1e-3)


def test_a_block_of_noise_is_shrunk_away_and_held_out_rows_are_unseen():
    random = np.random.default_rng(0)
    signal, noise = random.normal(size=(2, 400, 60)).astype(np.float32)
    y, folds = signal @ random.normal(0, 0.3, 60) + random.normal(size=400), np.arange(400) % 4
    design, linear = Design([Block("", signal), Block("", noise)], signal), Linear()
    held = linear.fit(design, Problem(y, np.ones(400), folds, None), 0)[:, 0]
    assert linear.coefficients[1].std() < 0.1 * linear.coefficients[0].std()
    assert np.std(held - y) == pytest.approx(1.13, abs=0.1) and np.std(linear.parts(design)[:, 0] - y) < 1
