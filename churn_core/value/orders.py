"""A log of orders, and what it said about each customer on a given day."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from churn_core._types import Array


@dataclass(frozen=True)
class Orders:
    """One row for each customer and day with a purchase, sorted by both.

    Customers are numbered from 0 to ``customers`` - 1, and days from 1970-01-01.
    """

    customer: Array
    day: Array
    amount: Array
    customers: int

    def total(self, values: Array) -> Array:
        """Each customer's sum of ``values``, which has one for each order."""
        return np.bincount(self.customer, values, minlength=self.customers)

    def spend(self, after: int, until: int) -> Array:
        """What each customer spent after one day, up to and including another."""
        return self.total(self.amount * ((self.day > after) & (self.day <= until)))

    def sample(self, most: int) -> Self:
        """The orders of at most so many customers, the same ones every time."""
        kept = np.random.default_rng(0).permutation(self.customers) < most
        return self.take(kept[self.customer])

    def take(self, rows: Array) -> Self:
        return type(self)(self.customer[rows], self.day[rows], self.amount[rows], self.customers)


class Faded(NamedTuple):
    """Each customer's orders, spend and days as a customer, with the old counting for less."""

    orders: Array
    spend: Array
    days: Array


@dataclass(frozen=True)
class Past:
    """Some customers' orders up to ``as_of``. They are renumbered; ``who`` has the old numbers."""

    orders: Orders
    who: Array
    as_of: int

    @classmethod
    def of(cls, orders: Orders, as_of: int, active_days: int | None = None) -> Self:
        """Those who bought in the ``active_days`` ending on ``as_of``; without it, at any time."""
        known = orders.day <= as_of
        recent = known if active_days is None else known & (orders.day > as_of - active_days)
        active = orders.total(recent) > 0
        kept = orders.take(known & active[orders.customer])
        numbers = np.cumsum(active) - 1
        renumbered = Orders(numbers[kept.customer], kept.day, kept.amount, int(active.sum()))
        return cls(renumbered, np.flatnonzero(active), as_of)

    @cached_property
    def count(self) -> Array:
        return np.bincount(self.orders.customer, minlength=self.orders.customers)

    @cached_property
    def age(self) -> Array:
        """Days since the first order, that day included."""
        return self.as_of + 1 - self.orders.day[np.cumsum(self.count) - self.count]

    @cached_property
    def silence(self) -> Array:
        """Days since the last order, that day included."""
        return self.as_of + 1 - self.orders.day[np.cumsum(self.count) - 1]

    @cached_property
    def mean_amount(self) -> Array:
        return self.orders.total(self.orders.amount) / self.count

    def faded(self, half_life: float) -> Faded:
        """Everything counts half for every ``half_life`` days that it lies back."""
        weights = 0.5 ** np.minimum((self.as_of - self.orders.day) / half_life, 100)
        days = half_life / np.log(2) * (1 - 0.5 ** (self.age / half_life))
        spend = self.orders.total(weights * self.orders.amount)
        return Faded(self.orders.total(weights), spend, days)
