"""Encode, treat, fit: the one way from a training fold to an estimator, for models and studies."""

import numpy as np

from churn_core.models.encoding import Encoder
from churn_core.models.learners import LEARNERS
from churn_core.models.learners.base import Settings
from churn_core.models.learners.member import About, LearnerMember
from churn_core.models.learners.sampled_shap import WALKS
from churn_core.models.member import Training
from churn_core.models.treatments import TREATMENTS, Balance, Rows


def encode_and_treat(
    data: Training, scaled: bool, treatment: str, balance: Balance
) -> tuple[Encoder, Rows]:
    """The encoder learnt from these rows, and the rows as ``Learner.fit`` takes them."""
    encoder = Encoder.fit(data.X, data.categorical, scaled)
    rows = Rows(encoder.transform(data.X), data.y)
    return encoder, TREATMENTS[treatment].apply(rows, balance, data.seed)


def fit_member(
    data: Training, learner: str, treatment: str, settings: Settings, balance: Balance
) -> LearnerMember:
    """A fold model, with what explaining it will need."""
    adapter = LEARNERS[learner]
    encoder, rows = encode_and_treat(data, adapter.scaled, treatment, balance)
    about = About(
        learner=learner,
        encoder=encoder,
        means=tuple(rows.X.mean(axis=0)),
        background=np.random.default_rng(data.seed).choice(data.X, WALKS).tolist(),
    )
    return LearnerMember(about, adapter.fit(rows, settings, data.seed))
