import pytest

from churn_core.retention.facts import Basis, Fact, has_left, state

BASES = {"r": Basis.RECORDED, "s": Basis.STATED, "i": Basis.INFERRED, "p": Basis.PRESUMED}


@pytest.mark.parametrize(
    ("story", "churned", "disputed", "barred"),
    [
        ("", None, False, False),
        ("i1 i0", 0, False, False),
        ("s0 i1", 1, False, True),
        ("r1 i0 s0", 1, True, True),
        ("r0 i1", 0, True, True),
        ("i1 r0", 0, False, False),
        ("r0 s1 i1", 1, False, True),
        ("r0 s1 s0", 0, False, False),
        ("p0", 0, False, False),
        ("i1 p0", 1, False, True),
        ("r1 r0", 0, False, False),
    ],
)
def test_the_order_of_precedence(story, churned, disputed, barred):
    facts = [Fact("a", "churned", int(left), BASES[basis]) for basis, left in story.split()]
    derived = state(facts)
    assert (derived["churned"], derived["disputed"], has_left(facts)) == (churned, disputed, barred)
    assert derived["status"] == ("left" if churned else "to call")


def test_an_agents_left_is_an_outcome_until_it_is_changed():
    facts = [Fact("a", "status", "left"), Fact("a", "churned", 0, Basis.INFERRED)]
    assert state(facts)["churned"] == 1
    assert state([*facts, Fact("a", "status", "no answer")])["churned"] == 0
