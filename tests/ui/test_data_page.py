import io

import pandas as pd

from churn_core.data.options import Choices
from churn_core.data.sources.raw import Files
from churn_core.ui.widgets.controls import name_controls
from churn_core.workspace.datasets import Origin, store_upload
from tests.ui.test_pages import checked, local_server, opened, press  # noqa: F401

TABLE = pd.DataFrame({"pay": ["CC", "Card", "Cash"] * 20, "kind": ["a", "b"] * 30})


def uploaded(workspace, text, name="mine.csv"):
    workspace.set_setting("opened", True)
    path = store_upload(workspace, name, io.BytesIO(text.encode()))
    return Origin("mine", Files.of(path), Choices())


def test_an_upload_outlasts_a_reload_and_other_pages_say_it_is_waiting(stored):
    app = opened("Data", draft=uploaded(stored.workspace, TABLE.to_csv(index=False)))
    assert "Target" in app.info[0].value
    assert opened("Data").subheader[0].value.startswith("mine")
    assert "mine" in opened("Explore").info[0].value


def test_a_wrong_file_is_discarded_for_good(workspace):
    app = opened("Data", draft=uploaded(workspace, "only a header\n"))
    assert "no rows" in app.error[0].value
    assert not press(app, "Discard").error
    assert not opened("Data").error


def test_spellings_are_merged(workspace):
    tab = {"data-tab": "Merge spellings"}
    app = opened("Data", draft=uploaded(workspace, TABLE.to_csv(index=False)), **tab)

    def run():
        app.session_state["data-tab"] = tab["data-tab"]
        checked(app.run())

    next(box for box in app.selectbox if box.label == "Column").set_value("pay")
    run()
    next(box for box in app.multiselect if box.label == "These spellings").set_value(["Card", "CC"])
    run()
    next(button for button in app.button if button.label == "Merge").click()
    run()
    assert app.session_state["draft"].choices.read.formats["pay"].spellings == {"CC": "Card"}


def test_messages_name_controls_rather_than_flags():
    message = "Choose the order (--date-order dmy or mdy), or a seed (--seed)."
    assert name_controls(message) == "Choose the order under “Reading options”, or a seed."
