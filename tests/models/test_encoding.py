import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from churn_core.models.encoding import Encoder


def test_the_encoder_equals_a_plain_pipeline():
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [np.where(rng.random(80) < 0.2, np.nan, rng.normal(size=80)), rng.integers(0, 3, 80)]
    )
    X[-1, 1] = 7
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    plain = make_column_transformer(
        (numbers, [0]), (OneHotEncoder(handle_unknown="ignore"), [1])
    ).fit(X[:60])
    np.testing.assert_allclose(
        Encoder.fit(X[:60], np.array([False, True]), True).transform(X[60:]),
        plain.transform(X[60:]),
    )
