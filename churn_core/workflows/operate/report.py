"""The report to leave behind, and the printable card."""

import shlex
from dataclasses import dataclass
from datetime import date

import pandas as pd

from churn_core.charts import data as data_charts
from churn_core.charts import explain, style
from churn_core.charts import model as model_charts
from churn_core.charts import retention as retention_charts
from churn_core.charts import study as study_charts
from churn_core.data.parsing.columns import kind_of
from churn_core.data.wording import count, money, price
from churn_core.explain.attribution import CAUTION
from churn_core.models.learners import DEFAULT
from churn_core.report.document import Block, Heading, Headlines, Section, render
from churn_core.study import verdicts
from churn_core.workflows.build import compare, evaluate
from churn_core.workflows.operate import manage
from churn_core.workflows.population import Population
from churn_core.workflows.retain import (
    customers,
    outcomes,
    playbook,
    worklist,
)
from churn_core.workflows.retain.assumptions import saved_assumptions
from churn_core.workflows.retain.call_sheets import Layout
from churn_core.workflows.retain.masking import RuleMask
from churn_core.workflows.understand import drivers, overview
from churn_core.workspace import campaigns, studies
from churn_core.workspace.models import StoredModel

_MOST_FINDINGS = 25
# These quote cells, which may identify someone.
_QUOTING_CELLS = ("title_rows", "levels_merged", "unreadable_values", "numbers_read")


@dataclass(frozen=True)
class Disclosure:
    customers: int = 0
    masked: bool = False


def build(
    people: Population, disclosure: Disclosure, request: worklist.Request | None = None
) -> str:
    stored, dataset = people.stored, people.stored.dataset
    settings = manage.preferences(stored.workspace)
    request = request or worklist.request_for(
        dataset, saved_assumptions(dataset), playbook.current(stored)
    )
    story = overview.summarise(people, request)
    results = _outcomes(stored, settings.currency)
    sections = [
        Section("Summary", _summary(people, story, results[0], settings.currency)),
        Section("Data and checks", _data(stored), new_page=True),
        Section("Ablation and verdict", _ablation(stored)),
        Section("Model and calibration", _calibration(stored)),
        Section("Drivers", _drivers(stored)),
        Section("Fairness", _fairness(stored)),
        Section("Retention plan", _plan(story.plan, disclosure, settings.currency)),
        Section("Outcomes", results),
        Section("Limits", [_limits(people)]),
        Section("How to reproduce it", _reproduction(stored)),
    ]
    title = f"{settings.company}: customer churn" if settings.company else "Customer churn"
    synthetic = " All customers and outcomes are synthetic." * dataset.synthetic
    return render(
        title,
        f"{dataset.name}, model {stored.title}, {date.today()}.{synthetic}",
        sections,
        settings.currency,
    )


def _summary(
    people: Population, story: overview.Overview, campaign: Block, currency: str
) -> list[Block]:
    plan = story.plan
    figures = {
        "customers at high risk": f"{story.at_risk:,}",
        "revenue at risk": money(story.value_at_risk, currency),
        "customers worth a call": f"{len(plan.rows):,}",
        "expected saves": f"{plan.expected_saves:,.0f}",
    }
    return [
        f"{story.headline} {overview.time_frame(people)}",
        Headlines(figures),
        Heading("Why they leave"),
        style.bars(
            story.risk_factors.index,
            story.risk_factors,
            "Influence on the risk",
            style.CHURN,
            showticklabels=False,
        ),
        Heading("Can it be trusted?"),
        story.quality,
        Heading("What to do"),
        f"Contact the {count(len(plan.rows), 'customer')} on the worklist. "
        "On the assumptions in the "
        f"retention plan, that is worth {money(plan.chosen.net.sum(), currency)} after costs.",
        Heading("Did it work?"),
        campaign,
    ]


def _data(stored: StoredModel) -> list[Block]:
    profile = stored.dataset.profile
    notable = [
        f for f in profile.findings if f.severity != "info" or f.code in ("rows_skipped", "recipe")
    ]
    messages = [
        f'"{f.column}" has values that could not be read.'
        if f.code in _QUOTING_CELLS
        else f.message
        for f in notable[:_MOST_FINDINGS]
    ]
    return [
        f"{count(profile.rows, 'row')}, of which {profile.churners:,} left "
        f"({profile.churners / profile.labelled:.1%}). "
        f"The model uses {count(len(stored.summary.features), 'column')}. "
        "The checks "
        f"raised {count(sum(f.severity != 'info' for f in profile.findings), 'warning')}.",
        messages,
    ]


def _ablation(stored: StoredModel) -> list[Block]:
    for study in sorted(studies.of_dataset(stored.dataset), key=lambda s: -s.finished):
        comparison = compare.compare(study)
        if comparison.ready:
            return [
                verdicts.verdict(comparison),
                verdicts.reference_note(comparison),
                verdicts.treatment_verdict(comparison),
                *compare.failures(study.table()),
                Heading(f"Mean F1 of each cell ({study.plan.protocol.preset} preset)"),
                study_charts.heatmap(study.table(), study.plan, "f1"),
                *compare.notes(study),
                verdicts.basis(comparison),
                f"Differences within ±{comparison.band} count as too small to matter.",
            ]
    return ["No study has been run on this dataset. Start one on the Ablation page."]


def _calibration(stored: StoredModel) -> list[Block]:
    result = evaluate.compare_calibrators(stored)
    return [
        f"{stored.summary.settings.label}, measured on {result.source}.",
        evaluate.intervals(stored),
        result.verdict,
        model_charts.reliability({"This model": result.curves[result.chosen]}),
    ]


def _drivers(stored: StoredModel) -> list[Block]:
    quality = drivers.stored_quality(stored)
    return [
        CAUTION,
        explain.importance(drivers.attributions(stored).importance()),
        drivers.quality_tables(quality)[0] if quality else None,
    ]


def _fairness(stored: StoredModel) -> list[Block]:
    table, sensitive = stored.dataset.prepared.table, stored.dataset.roles.sensitive
    if not sensitive:
        return [
            "No column is marked as sensitive. The Model page compares the groups of any column."
        ]
    used = [name for name in sensitive if name in stored.summary.features]
    blocks: list[Block] = [f"The model uses {', '.join(used) or 'none of the sensitive columns'}."]
    for name in [name for name in sensitive if kind_of(table[name]) in ("number", "category")][:4]:
        blocks += [Heading(name), evaluate.by_group(stored, name).drop(columns="brier")]
    return blocks


def _plan(plan: worklist.Worklist, disclosure: Disclosure, currency: str) -> list[Block]:
    people, request = plan.people, plan.request
    assumed, responses = request.assumptions, request.playbook.responses
    discreet = disclosure.masked or not disclosure.customers
    mask = RuleMask.of(request.playbook, people.roles) if discreet else RuleMask()
    curves, _, tested = worklist.backtest(people, request)
    blocks: list[Block] = [
        f"Assumptions, not measurements: a customer is worth {assumed.describe_value(currency)}; "
        f"{assumed.preventable:.0%} of churn is preventable; {assumed.acceptance:.0%} accept an "
        "offer; "
        f"a contact costs {price(assumed.cost, currency)}.",
        mask.table(playbook.reach(people, request.playbook).drop(columns="past_customers")),
        Heading(f"What each way of choosing would have earned on {tested:,} past customers"),
        retention_charts.profit(curves, currency),
        mask.table(pd.DataFrame(map(dict, responses))) if responses else None,
    ]
    if disclosure.customers:
        first = plan.table(Layout(reasons=1), slice(disclosure.customers)).drop(
            columns=["rule", "cost"]
        )
        first = customers.mask(first, [people.ids.name], ()) if disclosure.masked else first
        blocks += [Heading("First on the worklist"), mask.table(first)]
    return blocks


def _outcomes(stored: StoredModel, currency: str) -> list[Block]:
    run = campaigns.of_dataset(stored.dataset)
    if not run:
        return ["No campaign has been run yet, so no effect has been measured."]
    result = outcomes.measure(run)
    if result.effect is None:
        return [result.verdict]
    return [
        result.verdict,
        f"{result.interval} Over {count(len(run), 'campaign')}, the realised net value is about "
        f"{money(result.realised_net or 0, currency)}, "
        f"against {money(result.expected_net, currency)} expected.",
        data_charts.rates(retention_charts.arms(result.contact, result.control)),
    ]


def _limits(people: Population) -> list[str]:
    return [
        "The model learned from past customers. It holds only while new ones resemble them; "
        "the Monitor page checks that.",
        "Drivers are associations. Only a campaign with a control group shows what an action "
        "changes.",
        "The worklist ranks by risk and value, not by who can be persuaded.",
        overview.time_frame(people),
        *people.stored.summary.notes,
    ]


def _reproduction(stored: StoredModel) -> list[Block]:
    roles, settings = stored.dataset.roles, stored.summary.settings
    flags = [
        ("--target", roles.target),
        *(("--positive", v) for v in roles.positive),
        ("--id", roles.id),
        ("--group", roles.group),
    ]
    flags += [("--exclude", n) for n in (*stored.dataset.choices.exclude, *settings.without)]
    flags += [("--include", n) for n in stored.dataset.choices.include]
    if settings.learner != DEFAULT:
        flags += [("--learner", settings.learner), ("--treatment", settings.treatment)]
    flags += [
        ("--calibration", settings.calibration),
        ("--holdout", str(settings.holdout)),
        ("--holdout-by", settings.holdout_by),
        ("--seed", str(settings.seed)),
        ("--name", stored.name),
    ]
    words = [word for flag, value in flags if value for word in (flag, value)]
    return [
        [
            shlex.join(["churn", "train", stored.dataset.uploads[0].name, *words]),
            shlex.join(["churn", "report", "--model", stored.name, "--out", "report.html"]),
        ],
        f"Data hash {stored.dataset.id}. "
        f"Choices: {stored.dataset.choices.model_dump_json(exclude_defaults=True)}. "
        f"Settings: {settings.model_dump_json(exclude_defaults=True)}.",
        "Versions: "
        + ", ".join(f"{name} {version}" for name, version in stored.summary.libraries.items())
        + ".",
    ]
