from churn_core.data.conditions import Condition
from churn_core.retention.rules import Playbook, Rule
from churn_core.workflows.operate import report
from churn_core.workflows.population import Population
from churn_core.workflows.retain import playbook
from tests.workflows.company import ID, ME


def test_a_masked_report_hides_whom_the_rules_name(small):
    rule = Rule(
        name="All but c007",
        conditions=[Condition(column=ID, test="is not", value="C007")],
        action="Ask Jo.Bloggs@example.com first",
    )
    playbook.save(small, Playbook(rules=[rule]), ME)
    named, masked, nameless = (
        report.as_html(report.document(Population(small), report.Disclosure(*disclosure))).decode()
        for disclosure in ((3, False), (3, True), (0, False))
    )
    for words in ("All but c007", "is not C007", "Jo.Bloggs@example.com"):
        assert words in named
        assert words not in masked + nameless
    assert "Ask ••• first" in masked
