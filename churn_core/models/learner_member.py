"""One of the nine learners, fitted on one fold."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from churn_core._types import Array, Value
from churn_core.models.blend import Training
from churn_core.models.blend.small_trees import Trees
from churn_core.models.calibration import logit
from churn_core.models.encoding import Encoder, sum_by_owner
from churn_core.models.learners import LEARNERS, Settings
from churn_core.models.treatments import TREATMENTS, Balance, Rows

WALKS = 24
# A vote of 0 from a few neighbours or one leaf is no certainty, and must not swamp the others.
_VOTE_FLOOR = 0.005
_TRUSTED = ["churn_core.models.svm.PlattSVC", "sklearn.tree._tree.Tree"]


class _Description(Value):
    learner: str
    encoder: Encoder
    means: tuple[float, ...]
    background: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class LearnerMember:
    about: _Description
    estimator: Any

    @classmethod
    def fit(
        cls, data: Training, learner: str, treatment: str, settings: Settings, balance: Balance
    ) -> Self:
        entry = LEARNERS[learner]
        encoder = Encoder.fit(data.X, data.categorical, entry.scaled)
        rows = Rows(encoder.transform(data.X), data.y)
        fitted = entry.fit(
            TREATMENTS[treatment].apply(rows, balance, data.seed), settings, data.seed
        )
        background = np.random.default_rng(data.seed).choice(data.X, WALKS).tolist()
        about = _Description(
            learner=learner,
            encoder=encoder,
            means=tuple(rows.X.mean(axis=0)),
            background=background,
        )
        return cls(about, Trees(fitted.booster_) if learner == "lightgbm" else fitted)

    def log_odds(self, X: Array) -> Array:
        encoded, estimator = self.about.encoder.transform(X), self.estimator
        if self.about.learner == "lightgbm":
            return estimator.log_odds(encoded)
        if self.about.learner == "xgboost":
            return estimator.predict(encoded, output_margin=True).astype(float)
        if hasattr(estimator, "decision_function"):
            return estimator.decision_function(encoded)
        if hasattr(estimator, "predict_joint_log_proba"):
            # Naive Bayes is sure beyond all measure; this keeps its order and tames its size.
            return 5 * np.arcsinh(np.diff(estimator.predict_joint_log_proba(encoded))[:, 0] / 5)
        return logit(estimator.predict_proba(encoded)[:, 1], _VOTE_FLOOR)

    def shap(self, X: Array) -> Array:
        explainer = LEARNERS[self.about.learner].explainer
        if explainer == "sampling":
            return _sampled(self.log_odds, X, np.array(self.about.background))
        encoded = self.about.encoder.transform(X)
        values = self._linear(encoded) if explainer == "linear" else self._tree(encoded)
        summed = sum_by_owner(values[:, :-1], self.about.encoder.owners, X.shape[1])
        return np.column_stack([summed, values[:, -1]])

    def _linear(self, encoded: Array) -> Array:
        weights, means = self.estimator.coef_[0], np.array(self.about.means)
        base = np.full(len(encoded), self.estimator.intercept_[0] + weights @ means)
        return np.column_stack([(encoded - means) * weights, base])

    def _tree(self, encoded: Array) -> Array:
        if self.about.learner == "lightgbm":
            return self.estimator.shap(encoded)
        if self.about.learner == "xgboost":
            from xgboost import DMatrix

            return (
                self.estimator.get_booster()
                .predict(DMatrix(encoded), pred_contribs=True)
                .astype(float)
            )
        import shap

        explainer = shap.TreeExplainer(self.estimator)
        values = explainer.shap_values(encoded, check_additivity=False)
        base = np.ravel(explainer.expected_value)[-1:]
        if values.ndim == 3:
            # Trees and forests are explained in probability: stretch each row onto log-odds.
            values = values[:, :, 1]
            moved = values.sum(axis=1)
            wanted = logit(base + moved, _VOTE_FLOOR) - logit(base, _VOTE_FLOOR)
            slope = np.full(len(moved), 1 / (base[0] * (1 - base[0])))
            values = (
                values * np.divide(wanted, moved, out=slope, where=np.abs(moved) > 1e-9)[:, None]
            )
            base = logit(base, _VOTE_FLOOR)
        return np.column_stack([values, np.broadcast_to(base, len(encoded))])

    def importance(self, features: int) -> Array | None:
        if self.about.learner == "lightgbm":
            native = self.estimator.booster.feature_importance("gain")
        else:
            native = getattr(self.estimator, "feature_importances_", None)
        return None if native is None else sum_by_owner(native, self.about.encoder.owners, features)

    def dump(self) -> dict[str, bytes]:
        files = {"about.json": self.about.model_dump_json().encode()}
        if self.about.learner == "lightgbm":
            return files | {"lightgbm.txt": self.estimator.booster.model_to_string().encode()}
        if self.about.learner == "xgboost":
            return files | {"xgboost.ubj": bytes(self.estimator.get_booster().save_raw())}
        import skops.io

        return files | {"estimator.skops": skops.io.dumps(self.estimator)}

    @classmethod
    def load(cls, files: dict[str, bytes]) -> Self:
        about = _Description.model_validate_json(files["about.json"])
        if about.learner == "lightgbm":
            from lightgbm import Booster

            return cls(about, Trees(Booster(model_str=files["lightgbm.txt"].decode())))
        if about.learner == "xgboost":
            estimator = LEARNERS["xgboost"].build({}, 0)
            estimator.load_model(bytearray(files["xgboost.ubj"]))
            return cls(about, estimator)
        import skops.io
        from sklearn.exceptions import InconsistentVersionWarning

        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            return cls(about, skops.io.loads(files["estimator.skops"], trusted=_TRUSTED))


def _sampled(log_odds: Callable[[Array], Array], X: Array, background: Array) -> Array:
    """Shapley values from a fixed number of walks, each from a real customer to this one.

    A walk switches the features in a random order, and its steps add up exactly.
    """
    walks, features = background.shape
    turn = np.random.default_rng(0).permuted(np.tile(np.arange(features), (walks // 2, 1)), axis=1)
    turn = np.vstack([turn, features - 1 - turn])
    switched = turn[:, None, :] < np.arange(features + 1)[:, None]
    parts = []
    for rows in np.array_split(X, min(len(X), X.size * switched.size // features // 2_000_000 + 1)):
        steps = np.where(switched, rows[:, None, None, :], background[:, None, :])
        scores = log_odds(steps.reshape(-1, features)).reshape(steps.shape[:3])
        values = np.take_along_axis(np.diff(scores), turn[None], axis=2).mean(axis=1)
        parts.append(np.column_stack([values, scores[:, :, 0].mean(axis=1)]))
    return np.vstack(parts)
