import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from storms import storms

from insemb import severity
from insemb.severity.amounts import MASK


@pytest.mark.parametrize(
    "amount",
    [
        *("$2.5 million", "$300,000", "US$ 4bn", "€1.200.000,50", "1 200 000 €", "USD 5000", "EUR5000", "2.5M", "750K"),
        *("two million dollars", "half a million dollars", "$2 to $3 million", "3,5 Mio. Euro", "12 miljoen euro"),
        *("250,000", "6838.87", "tens of millions of dollars", "40 dollars"),
    ],
)
def test_a_stated_amount_leaves_no_figure_behind(amount):
    (masked,) = severity.mask_amounts([f"Damage was estimated at {amount} in the county."])
    assert MASK in masked and not any(map(str.isdigit, masked)) and "illion" not in masked
    assert masked.startswith("Damage was estimated at") and masked.endswith("in the county.")


@pytest.mark.parametrize(
    "text",
    ["Wind of 120 mph damaged 2,500 homes in 2019.", "About 1.2 million customers lost power.", "300mm fell.", "", "$"],
)
def test_other_quantities_stay(text):
    assert severity.mask_amounts([text]) == [text]


def test_a_bare_figure_that_looks_like_a_price_is_masked():
    assert severity.mask_amounts(["Roof leak: 12,500", "Invoice 3400"]) == [f"Roof leak: {MASK}", f"Invoice {MASK}"]


@given(st.lists(st.text("$€ 15.,kM\n\raé", max_size=25), min_size=1, max_size=6))
def test_a_text_is_masked_alike_whatever_stands_beside_it(texts):
    assert severity.mask_amounts(texts) == [severity.mask_amounts([text])[0] for text in texts]


@pytest.mark.parametrize("letters", [False, True])
def test_tfidf_is_that_of_scikit_learn(letters):
    random = np.random.default_rng(0)
    texts = list({" ".join(random.choice("storm hail wind roof barn flood tree".split(), 7)) for _ in range(60)})
    options = {"analyzer": "char_wb", "ngram_range": (3, 5)} if letters else {"ngram_range": (1, 2)}
    theirs, ours = (
        TfidfVectorizer(min_df=2, sublinear_tf=True, **options).fit(texts),
        severity.Ngrams(letters=letters).fit(texts),
    )
    order = [theirs.vocabulary_[name] for name in ours.get_feature_names_out()]
    assert len(order) == len(theirs.vocabulary_)
    new = ["roof roof storm flood", "zzz", ""]
    np.testing.assert_allclose(ours.transform(new).toarray(), theirs.transform(new).toarray()[:, order], atol=1e-6)


def test_mentions_finds_quantities_places_and_times():
    mentions = severity.Mentions().fit([f"Some {count} homes and {count}% of it." for count in range(10)])
    found = mentions.transform(["On Monday two homes in New Bern, and 1.5 thousand homes in Ely. It is 40% out."])
    values = dict(zip(mentions.get_feature_names_out(), np.expm1(found[0]).round(), strict=True))
    assert (values["most home"], values["most percent"], values["places and names"], values["times"]) == (
        1500,
        40,
        2,
        1,
    )


def test_the_lexicon_grows_through_the_vectors_and_gives_equation_4_1(model):
    vectors, texts = severity.WordVectors(model), ["frost and tiger, frost and tiger", "storm storm frost"]
    assert "frost" not in severity.Lexicon().fit(texts).keywords_
    keywords = severity.KeywordVector(vectors).fit(texts)
    assert "frost" in keywords.keywords_ and "tiger" not in keywords.keywords_
    storm, frost = (model[word] / np.linalg.norm(model[word]) for word in ("storm", "frost"))
    np.testing.assert_allclose(keywords.transform(texts)[1], 2 * storm + frost, atol=0.02)


def test_the_transformers_combine_in_scikit_learn(model):
    table, vectors = storms(), severity.WordVectors(model)
    words = make_union(
        severity.Ngrams(), severity.Mentions(), severity.Lexicon(vectors), severity.PooledVector(vectors)
    )
    columns = make_column_transformer(
        (words, "text"), (severity.Numbers(), ["wind"]), (severity.Categories(), ["zone"])
    )
    assert cross_val_score(make_pipeline(columns, Ridge(0.3)), table, np.log(table["loss"]), cv=3).min() > 0.8


def test_missing_numbers_and_unseen_levels():
    numbers = severity.Numbers().fit(pd.DataFrame({"a": [1, 2, 3, np.nan], "b": np.nan}))
    assert numbers.transform([[np.nan, 5]]).tolist() == [[0, 0, 1, 0]]
    assert severity.Categories().fit([["x"], ["x"], ["y"]]).transform([["x"], ["z"]]).toarray().tolist() == [[1], [0]]
