"""The forecasts of spend and survival that are stored beside a model."""

from churn_core.value.forecasts import Forecasts
from churn_core.workspace.drafts import atomic
from churn_core.workspace.models import StoredModel

_FILE = "forecasts.json"


def load(stored: StoredModel) -> Forecasts | None:
    """``None`` for a model that was stored without any."""
    path = stored.folder / _FILE
    return Forecasts.model_validate_json(path.read_bytes()) if path.exists() else None


def save(stored: StoredModel, forecasts: Forecasts) -> None:
    with atomic(stored.folder / _FILE) as draft:
        draft.write_text(forecasts.model_dump_json(), encoding="utf-8")
