from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import confint_proportions_2indep

import churn_core
from churn_core import ChurnError
from churn_core.data.conditions import Condition
from churn_core.data.options import ReadOptions
from churn_core.data.samples import telecom
from churn_core.data.sources.raw import Files
from churn_core.retention import effect, ranking, value
from churn_core.retention.effect import Arm
from churn_core.retention.rules import Playbook, Rule
from churn_core.retention.value import Assumptions
from churn_core.workflows.actor import Actor
from churn_core.workflows.operate import batch_upload, manage, monitor
from churn_core.workflows.operate.score import BatchSource
from churn_core.workflows.population import Population
from churn_core.workflows.retain import (
    do_not_contact,
    outcomes,
    playbook,
    watchlist,
)
from churn_core.workspace import campaigns
from churn_core.workspace.campaigns import Edit

ID = "Customer ID"
MONEY = {"model": "m", "value": 1000, "preventable": 0.5, "acceptance": 0.4, "cost": 20}


@given(st.integers(0, 99), st.none() | st.integers(0, 1500), st.none() | st.integers(0, 30_000))
def test_lazy_selection_equals_sorting_everyone(seed, capacity, budget):
    rng = np.random.default_rng(seed)
    gain, rules, costs = (
        rng.exponential(40, 3000),
        rng.integers(0, 3, 3000),
        np.array([5.0, 20, 60]),
    )
    chosen = ranking.select(
        gain, rules.__getitem__, costs, Assumptions(capacity=capacity, budget=budget)
    )
    table = (
        pd.DataFrame({"net": gain - costs[rules], "cost": costs[rules]})
        .query("net > 0")
        .sort_values("net", ascending=False)[:capacity]
    )
    assert list(chosen.rows) == list(
        table.index[table.cost.cumsum() <= (np.inf if budget is None else budget)]
    )


def test_the_worklist_is_equation_20_over_active_customers(stored, telecom_sample):
    listed, _ = churn_core.worklist(**MONEY | {"value": None, "value_column": "total revenue"})
    table = telecom_sample.table.assign(p=Population(stored).probability)
    table["net"] = table.p * table["Total Revenue"].clip(lower=0) * 0.5 * 0.4 - 20
    expected = table[(table.net > 0) & (table["Customer Status"] != "Churned")].sort_values(
        "net", ascending=False
    )
    assert list(listed[ID]) == list(expected[ID])
    np.testing.assert_allclose(listed.expected_net_value, expected.net)
    assert (listed.churn_probability < stored.spec.threshold).any()


def test_blank_and_negative_values_are_handled_visibly():
    table = pd.DataFrame({"fee": [10, np.nan, -5, 30]})
    values = value.customer_values(
        table, Assumptions(source="monthly", column="fee", margin=0.5, months=4), np.ones(4, bool)
    )
    assert list(values.amounts) == [20, 20, 0, 60]
    assert len(values.notes) == 2


def test_the_profit_curve_by_hand():
    assumed = Assumptions(preventable=0.5, acceptance=1)
    test = ranking.Backtest(
        np.array([0.9, 0.5, 0.1]),
        np.array([1, 1, 0]),
        np.array([10.0, 100, 50]),
        np.full(3, 8.0),
        assumed,
    )
    curves = test.curves().drop_duplicates("contacted")
    assert list(curves["By expected value"]) == [0, 42, 39, 31]
    assert list(curves["By risk alone"]) == [0, -3, 39, 31]
    assert test.thresholds(0.7, None).set_index("choice").threshold["Most profit"] == 0.5


def test_rules_apply_in_order_and_may_ask_for_a_reason(stored):
    people = Population(stored)
    by_reason = Rule(
        name="r",
        conditions=(Condition(column="Contract", test="is a top reason"),),
        action="a",
        cost=1,
    )
    book = Playbook(rules=(by_reason, Rule(name="rest", action="b")))
    playbook.save(stored, book, Actor.local())
    listed, _ = churn_core.worklist(**MONEY)
    flagged = listed.churn_probability >= stored.spec.threshold
    mentions = (
        listed.filter(like="reason_")
        .apply(lambda reasons: reasons.str.startswith("Contract is"))
        .any(axis=1)
    )
    assert list(listed.rule) == list(
        np.select([flagged & mentions, flagged], ["r", "rest"], "General")
    )
    assert list(listed.cost) == list(np.where(listed.rule == "r", 1, 20))
    assert playbook.reach(people, book).active_customers.sum() == len(people.by_risk)
    with pytest.raises(ChurnError, match="as a number"):
        playbook.save(
            stored,
            Playbook(
                rules=(
                    by_reason.with_changes(
                        conditions=[Condition(column="Age", test="at least", value="os.exit()")]
                    ),
                )
            ),
            Actor.local(),
        )


def test_the_watchlist_holds_only_unflagged_customers(stored):
    watched = watchlist.build(Population(stored), (), ())
    assert 0 < len(watched.table) < watched.examined
    assert (watched.table.churn_probability < stored.spec.threshold).all()


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1), st.floats(0, 1))
def test_one_campaigns_interval_is_newcombes(n, m, p, q):
    result = effect.pooled([(Arm(n, round(p * n)), Arm(m, round(q * m)))])
    np.testing.assert_allclose(
        (result.low, result.high),
        confint_proportions_2indep(round(q * m), m, round(p * n), n, method="newcomb"),
        atol=1e-6,
    )


@pytest.mark.parametrize("true_effect", [0, 0.08])
@pytest.mark.parametrize(
    "design", [[(160, 40, 0.45)], [(160, 40, 0.6), (50, 50, 0.3), (90, 10, 0.45)]]
)
def test_the_interval_covers_a_known_effect_as_often_as_it_claims(true_effect, design):
    rng = np.random.default_rng(0)
    results = [
        effect.pooled(
            [
                (Arm(n, rng.binomial(n, rate - true_effect)), Arm(m, rng.binomial(m, rate)))
                for n, m, rate in design
            ]
        )
        for _ in range(2000)
    ]
    assert 0.935 < np.mean([r.low <= true_effect <= r.high for r in results]) < 0.975
    assert np.mean([r.size for r in results]) == pytest.approx(true_effect, abs=0.005)


def test_the_detectable_effect_is_found_four_times_in_five():
    rng, drop = np.random.default_rng(0), effect.detectable(0.5, 800, 200)
    found = [
        effect.pooled(
            [(Arm(800, rng.binomial(800, 0.5 - drop)), Arm(200, rng.binomial(200, 0.5)))]
        ).decided
        for _ in range(1000)
    ]
    assert np.mean(found) == pytest.approx(0.8, abs=0.05)


@pytest.fixture
def frozen(stored):
    contacts, controls = churn_core.worklist(
        **MONEY, capacity=80, campaign="c", control=0.2, agents=["Ann", "Bo"]
    )
    return campaigns.find(stored.workspace, "c"), contacts, controls


def test_a_campaign_is_the_top_of_the_list_split_at_random(stored, frozen, save, telecom_sample):
    campaign, contacts, controls = frozen
    people = Population(stored)
    assert (len(contacts), len(controls)) == (80, 20)
    assert {*contacts[ID], *controls[ID]} == set(people.ids[people.by_risk[:100]])
    assert controls.churn_probability.max() > contacts.churn_probability.median()
    assert dict(contacts.agent.value_counts()) == {"Ann": 40, "Bo": 40}

    do_not_contact.save(stored.dataset, [people.ids[people.by_risk[100]].lower()], Actor.local())
    assert churn_core.worklist(**MONEY)[0][ID][0] == people.ids[people.by_risk[101]]
    scores = churn_core.score(save(telecom_sample.table), model="m", reasons=0)
    assert set(scores[ID][scores.do_not_contact]) == set(controls[ID])
    with pytest.raises(ChurnError, match="do not contact"):
        campaign.edit([Edit(controls[ID][0], "status", "to call", "reached")], "me")
    manage.delete_model(stored, "me")
    pd.testing.assert_frame_equal(outcomes.call_list(campaign), contacts)


def test_two_people_editing_at_once_lose_nothing(frozen):
    campaign, contacts, _ = frozen

    def work(name):
        edits = [
            Edit(c, field, None, name) for c in contacts[ID][:15] for field in ("notes", "offer")
        ]
        return [refused for edit in edits for refused in campaign.edit([edit], name)]

    with ThreadPoolExecutor(2) as pool:
        refused = [edit for own in pool.map(work, ["Ann", "Bo"]) for edit in own]
    members = campaign.members().dropna(subset="notes")
    assert all(set(note.split()) == {"Ann", "Bo"} for note in members.notes)
    assert (len(members), len(refused), len(campaign.changes())) == (15, 15, 60)


def test_outcomes_import_once_and_report_what_is_missing(frozen, save):
    campaign, contacts, controls = frozen
    table = pd.concat(
        [
            contacts[[ID]][:70].assign(Churned=["Yes"] * 7 + ["no"] * 63, accepted=["Y", "N"] * 35),
            controls[[ID]].assign(Churned=["yes"] * 10 + ["No"] * 10),
            pd.DataFrame({ID: ["stranger"], "Churned": "no"}),
        ]
    )
    result = churn_core.outcomes(save(table), campaign="c")
    assert (
        result["contact"]["customers"],
        result["contact"]["missing"],
        result["unknown_ids"],
    ) == (70, 10, 1)
    assert result["effect"] == pytest.approx(0.5 - 0.1)
    assert result["verdict"].startswith("It worked so far")
    logged = len(campaign.changes())
    assert churn_core.outcomes(save(table), campaign="c") == result
    assert len(campaign.changes()) == logged

    measured = outcomes.measure([campaign])
    assert measured.saved == pytest.approx(28)
    assert (
        replace(measured, acceptance=measured.acceptance[:0])
        .as_assumptions(Assumptions())
        .preventable
        == 0.8
    )
    assert (
        churn_core.outcomes(save(table), campaign="c", absent_means_churn=True)["contact"][
            "churners"
        ]
        == 17
    )
    with pytest.raises(ChurnError, match="absence means churn"):
        churn_core.outcomes(save(contacts[[ID, "rule"]]), campaign="c")


def test_the_weekly_upload_does_the_whole_routine(stored, frozen, save, telecom_sample):
    campaign, contacts, controls = frozen
    before = Population(stored)
    gone = [*contacts[ID][:5], *controls[ID][:3]]
    table = telecom_sample.table[before.active & ~before.ids.isin(gone)].drop(
        columns="Customer Status"
    )
    safe = table[(table.Contract == "One Year") & ~before.flagged[table.index]].index
    table.loc[safe, "Contract"] = "Month-to-Month"
    campaign.edit([Edit(contacts[ID][10], "status", "to call", "reached")], "me")
    batch_source, weekly = (
        BatchSource(Files.of(save(table)), ReadOptions()),
        batch_upload.Weekly(True, "me"),
    )
    people = batch_upload.take_in(stored, batch_source, weekly)

    assert (
        batch_upload.take_in(stored, batch_source, weekly).batch.id
        == people.batch.id
        == Population.current(stored).batch.id
    )
    assert (len(people.by_risk), people.batch.summary.leavers) == (len(before.by_risk) - 8, 8)
    result = outcomes.measure([campaign])
    assert (result.contact, result.control) == (Arm(80, 5), Arm(20, 3))
    assert result.verdict.startswith("Too early to tell")
    assert batch_upload.unfinished_calls(stored) == 74
    assert set() < set(batch_upload.newly_at_risk(people)[ID]) <= set(table[ID][safe])


def test_drift_alarms_only_on_a_real_shift(stored, save, telecom_sample):
    table = telecom_sample.table
    active = table[table["Customer Status"] != "Churned"].drop(columns="Customer Status")
    quiet = [
        active,
        table,
        *(
            rows.sample(200, random_state=seed)
            for seed in range(4)
            for rows in (active, table.drop(columns="Customer Status"))
        ),
    ]
    assert not any(churn_core.drift(save(rows), model="m")["drifted"] for rows in quiet)
    result = churn_core.drift(
        save(active.assign(**{"Monthly Charge": active["Monthly Charge"] * 1.4})), model="m"
    )
    assert result["drifted"]
    assert [c["name"] for c in result["columns"] if c["drifted"]] == ["Monthly Charge"]
    assert result["columns"][0]["name"] == "Contract"


@pytest.mark.parametrize(
    ("rows", "shuffled", "warned"), [(2000, False, False), (2000, True, True), (12, True, False)]
)
def test_lost_ranking_is_warned_of_beyond_noise(stored, save, rows, shuffled, warned):
    later = telecom.generate(2000, seed=9)
    rng = np.random.default_rng(0)
    left = rng.random(2000) < later.true_probability
    status = np.where(rng.permutation(left) if shuffled else left, "Churned", "Stayed")
    table = later.table.assign(**{ID: "N" + later.table[ID], "Customer Status": status})
    batch = batch_upload.take_in(
        stored, BatchSource(Files.of(save(table[:rows])), ReadOptions())
    ).batch
    assert bool(monitor.decay_warning(stored, batch)) == warned


def test_psi_by_hand():
    from churn_core.monitor.drift import psi

    assert psi(np.array([49.5, 49.5]), np.array([24.5, 74.5])) == pytest.approx(0.25 * np.log(3))
