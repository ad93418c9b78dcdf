"""What a study runs: its presets, its cells and the tasks they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field

from churn_core._types import Value
from churn_core.models.learners import LEARNERS, check_names
from churn_core.models.treatments import TREATMENTS, Balance

PresetName = Literal["quick", "standard", "paper"]


@dataclass(frozen=True)
class Preset:
    description: str
    repeats: int
    candidates: int
    treatments: tuple[str, ...]
    # Processor seconds for one learner on one fold of 5,000 rows and 70 encoded columns.
    seconds: float


PRESETS: dict[str, Preset] = {
    "quick": Preset("Fixed settings, one inner split", 1, 0, tuple(TREATMENTS), 0.35),
    "standard": Preset("Three candidates on three inner folds", 3, 3, tuple(TREATMENTS), 1.1),
    "paper": Preset(
        "Ten candidates on three inner folds",
        5,
        10,
        ("none", "class_weight", "smote", "adasyn"),
        1.8,
    ),
}


class Protocol(Value):
    """All that decides a fold's result. Studies with one protocol share their folds."""

    preset: PresetName = "quick"
    folds: int = Field(default=5, ge=2, le=20)
    seed: int = Field(default=0, ge=0, lt=2**31)
    balance: Balance = Balance()


@dataclass(frozen=True)
class Task:
    """One outer fold under one treatment, so that its learners share the resampled rows."""

    repeat: int
    fold: int
    treatment: str
    learners: tuple[str, ...]


class Plan(Value):
    protocol: Protocol
    learners: tuple[str, ...]
    treatments: tuple[str, ...]
    repeats: int = Field(ge=1, le=100)

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        learners: Sequence[str] | None = None,
        treatments: Sequence[str] | None = None,
        repeats: int | None = None,
    ) -> Self:
        preset = PRESETS[protocol.preset]
        return cls(
            protocol=protocol,
            learners=check_names(
                tuple(LEARNERS) if learners is None else learners, LEARNERS, "learner"
            ),
            treatments=check_names(
                preset.treatments if treatments is None else treatments, TREATMENTS, "treatment"
            ),
            repeats=preset.repeats if repeats is None else repeats,
        )

    @property
    def size(self) -> int:
        return len(self.learners) * len(self.treatments) * self.repeats * self.protocol.folds

    @property
    def most_rows(self) -> int:
        return min(LEARNERS[name].most_rows for name in self.learners)

    def extended(self, other: Self) -> Self:
        return self.with_changes(
            learners=tuple(dict.fromkeys(self.learners + other.learners)),
            treatments=tuple(dict.fromkeys(self.treatments + other.treatments)),
            repeats=max(self.repeats, other.repeats),
        )

    def tasks(self, done: set[tuple[str, str, int, int]]) -> list[Task]:
        """What is left to run, a repeat at a time."""
        tasks = [
            Task(r, f, t, tuple(name for name in self.learners if (name, t, r, f) not in done))
            for r in range(self.repeats)
            for f in range(self.protocol.folds)
            for t in self.treatments
        ]
        return [task for task in tasks if task.learners]

    def estimate_seconds(self, rows: int, columns: int, workers: int) -> float:
        """A rough guess before the start; a running job measures its own pace."""
        trained = min(rows, self.most_rows) * (1 - 1 / self.protocol.folds)
        scale = max(trained * columns / (5_000 * 70), 0.1)
        return 5 + self.size * PRESETS[self.protocol.preset].seconds * scale / workers
