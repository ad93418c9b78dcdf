import io
import zipfile

import openpyxl
import pandas as pd
import pptx
import pytest
from pptx.util import Inches

from churn_core import ChurnError
from churn_core.charts.plain import Chart
from churn_core.report.document import Document, Headlines, Section
from churn_core.report.slides import deck
from churn_core.report.slides.template import Template

NAMES = ["=1+1", "<b>Basic</b> & co", "mailto:a", "bell\x07"]
CHART = Chart("bars", pd.DataFrame({"=Left": [0.4, 0.3, None, 0.1]}, NAMES), "Share", "percent")
DOCUMENT = Document(
    "Acme\x00 & Sons",
    "June",
    [
        Section(
            "Risk", [Headlines({"at risk": "12"}), CHART, "A caption."], "A finding.", ["More."]
        ),
        Section("List", [pd.DataFrame({"who": list("abcdefghijk")})], "Eleven."),
        Section("Appendix", ["Only on the web page."]),
    ],
)


def slides_of(template):
    return pptx.Presentation(io.BytesIO(deck.render(DOCUMENT, template)))


def test_charts_are_native_and_their_worksheet_holds_text_as_text():
    cover, risk, listed = slides_of(Template.plain()).slides
    assert [s.shapes.title.text for s in (cover, risk)] == ["Acme  & Sons", "A finding."]
    assert risk.notes_slide.notes_text_frame.text == "More."
    assert "The first 8 of 11 are shown." in [s.text for s in listed.shapes if s.has_text_frame]
    (chart,) = (shape.chart for shape in risk.shapes if shape.has_chart)
    assert chart.series[0].values == (0.4, 0.3, None, 0.1)
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    cells = [cell for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert sheet["A3"].value == "<b>Basic</b> & co"


@pytest.mark.parametrize("kind", [b"presentation", b"template"])
def test_a_company_template_gives_its_layouts_and_none_of_its_slides(kind):
    company = pptx.Presentation()
    company.slide_master.name = "Acme master"
    company.slides.add_slide(company.slide_layouts[1]).shapes.title.text = "Last year's secret"
    saved, given = io.BytesIO(), io.BytesIO()
    company.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(given, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b".presentation.main", b".%s.main" % kind))
    content = deck.render(DOCUMENT, Template.of("acme", given.getvalue()))
    made = pptx.Presentation(io.BytesIO(content))
    assert (made.slide_master.name, made.slide_width) == ("Acme master", Inches(10))
    assert [slide.slide_layout.name for slide in made.slides] == [
        "Title Slide",
        *["Title Only"] * 2,
    ]
    for shape in (shape for slide in made.slides for shape in slide.shapes):
        assert shape.left + shape.width <= made.slide_width
        assert shape.top + shape.height <= made.slide_height
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        assert not any(b"secret" in parts.read(name) for name in parts.namelist())


def test_another_kind_of_file_is_refused_as_a_template():
    workbook = io.BytesIO()
    openpyxl.Workbook().save(workbook)
    for content in (b"", b"id,churned", workbook.getvalue()):
        with pytest.raises(ChurnError, match="not a PowerPoint file"):
            Template.of("wrong.pptx", content)
