import csv
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markupsafe import Markup
from support import ROOT

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_yaml
from eventcap.data.submission import read_proposals
from eventcap.reporting.config import VIEWS, TablesConfig
from eventcap.reporting.sheets import Block, Cell, Sheet
from eventcap.reporting.tables import PUBLISHED
from eventcap.scoring.proposals import score_proposals
from eventcap.scoring.scores import compare
from stages.common.splits import load_references

SIGNS = st.text("ab1 \n\t=+-@,\"'`*_[]()<>|&;$%#~^{}\\!", min_size=1, max_size=12).filter(str.strip)


def records(name):
    return pd.read_csv(f"reports/tables/{name}.csv")


def sheet_of(label):
    cells = pd.DataFrame({("g", "m"): [Cell("1.00")]}, [label])
    numbers = pd.DataFrame({"row": [label], "gain": [-1.5]})
    return Sheet("name", "Title", [Block("measured", "Heading", cells)], numbers)


def test_a_difference_equals_that_of_the_compare_command(project):
    project.run("tables")
    a, b = (
        score_proposals(read_proposals(Path(f"data/proposals/estevam/{n}.json")), load_references())
        for n in ("row0", "row1")
    )
    expected = compare(a, b)["f1"]
    row = records("estevam-2").set_index("row").loc["Row1 against Row0"]
    assert list(row[["proposals.f1", "proposals.f1.low", "proposals.f1.high"]]) == pytest.approx(
        [expected.difference, expected.low, expected.high], abs=1e-4
    )


def test_only_differences_beyond_noise_are_bold(project):
    table = project.params["tables"]["show"]["estevam-2"]
    table["rows"]["twin"] = {"label": "Twin", "take": {"proposals": "row1"}}
    table["compare"] = [["twin", "row1"], ["row0", "row2"]]
    project.run("tables")
    text = Path("reports/tables/estevam-2.md").read_text()
    assert re.search(r"Twin against Row1 *\| *\+0\.00 \[\+0\.00, \+0\.00\]", text)
    assert re.search(r"Row0 against Row2 *\| *\*\*\+\d", text)


def test_published_figures_stand_apart_and_ours_are_marked_synthetic(project):
    project.run("tables")
    table = records("estevam-1")
    published = table[table["source"].str.startswith("Published on ActivityNet")]
    assert published.set_index("row").loc["BMT V+Sm", "learned.meteor"] == 8.26
    assert published["signature"].isna().all()
    ours = table.drop(published.index)
    assert ours["source"].str.contains("invented (synthetic data)", regex=False).all()
    assert ours["signature"].str.contains("protocol:2018").all()
    assert ours["learned.meteor_2021"].notna().all()
    assert "Video-blind" in list(ours["row"])
    for suffix in ("md", "tex"):
        before, after = Path(f"reports/tables/estevam-1.{suffix}").read_text().split("Published on")
        assert "synthetic" in before and "Row1" not in after and "BMT" not in before


def test_markdown_abbreviates_the_headings_of_several_views_and_explains_them(project):
    table = project.params["tables"]["show"]["estevam-1"]
    table["columns"] = ["gt.bleu_3", "learned.meteor", "proposals.f1"]
    project.run("tables")
    _, legend, _, measured, *_ = Path("reports/tables/estevam-1.md").read_text().split("\n\n")
    headings = [heading.strip() for heading in measured.splitlines()[0].split("|")[2:-1]]
    assert headings == ["GT B3", "L M", "L M (2021)", "Proposals F1"]
    assert legend == "GT: true segments; L: learned proposals; B: BLEU; M: METEOR."


def test_chance_can_stand_on_either_side_of_a_difference(project):
    project.params["tables"]["show"]["wu-5"]["compare"] = [["row0", "blind"], ["blind", "row0"]]
    project.run("tables")
    gains = records("wu-5").set_index("row")["to_text.r_1"]
    assert gains["Row0 against Video-blind"] == -gains["Video-blind against Row0"] == 95


def test_a_row_in_a_view_that_it_lacks_is_not_called_undefined(project):
    project.params["tables"]["show"]["wu-1"]["columns"] = ["events.meteor"]
    project.run("tables")
    text = Path("reports/tables/wu-1.md").read_text()
    assert "Row0: left out: row0 is not scored in the view events." in text


def test_a_missing_row_says_why(project):
    tables = project.params["tables"]
    tables["left_out"] = {"deaf": "outranked by the stream", "unpaid": "no file was given"}
    tables["show"]["estevam-1"]["rows"] |= {
        "deaf": {"label": "Deaf", "needs": ["rgb", "audio", "speech"]},
        "unpaid": {"label": "Half", "take": {"gt": "row0"}},
        "typo": {"label": "Typo"},
        "row1": {"label": "Taker", "take": {"gt": "rwo0"}},
    }
    tables["show"]["estevam-1"]["compare"] = [["deaf", "row0"]]
    project.run("tables")
    text = Path("reports/tables/estevam-1.md").read_text()
    assert "Deaf: left out: the data has no audio or speech." in text
    assert "Half: Learned proposals left out: no file was given." in text
    assert "Typo: left out: params.yaml defines no typo for the paper estevam." in text
    assert "Taker: GT proposals left out: params.yaml defines no rwo0 for" in text
    assert "Differences" not in text
    half = records("estevam-1").set_index("row").loc["Half"]
    assert half["gt.meteor"] == 100 and pd.isna(half["learned.meteor"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"columns": ["gt.f1"]}, "gt has bleu_1"),
        ({"columns": ["meteor"]}, r"write VIEW\.METRIC"),
        ({"columns": ["learned.soda_c"]}, r"the rows of estevam have no learned\.soda_c"),
        ({"compare": [["row0", "row9"]]}, "row9, which is not among the rows"),
    ],
)
def test_a_wrong_table_is_refused_by_name(project, change, message):
    project.params["tables"]["show"]["estevam-1"] |= change
    with pytest.raises(EventcapError, match=f"estevam-1.*{message}"):
        project.run("tables")


def test_each_table_of_the_papers_is_set_up_with_all_its_published_columns():
    params = read_yaml(ROOT / "params.yaml")
    tables, published = validate(TablesConfig, params["tables"], "").show, read_yaml(PUBLISHED)
    papers = [f"estevam-{n}" for n in range(1, 5)] + [f"wu-{n}" for n in range(1, 6)]
    assert set(papers) <= published.keys() <= tables.keys()
    for name, quoted in published.items():
        assert set(quoted["columns"]) <= set(tables[name].columns)
        assert all(column.split(".")[0] in VIEWS for column in quoted["columns"])


def test_published_f1_follows_from_published_precision_and_recall():
    for precision, recall, f1 in read_yaml(PUBLISHED)["estevam-2"]["rows"].values():
        assert 2 * precision * recall / (precision + recall) == pytest.approx(f1, abs=0.015)


@given(SIGNS)
def test_no_csv_cell_is_a_formula(label):
    _, (text, number) = csv.reader(sheet_of(label).csv().splitlines())
    assert text[0] not in "=+-@\t\r"
    assert " ".join(label.split()) in (text, text[1:])
    assert float(number) == -1.5


@given(SIGNS)
def test_markdown_shows_a_label_as_typed(label):
    html = MarkdownIt("commonmark").enable("table").render(sheet_of(label).markdown())
    first, second = re.findall(r"<td[^>]*>(.*)</td>", html)
    assert "<" not in first
    assert (Markup(first).unescape(), second) == (" ".join(label.split()), "1.00")


def test_latex_keeps_a_label_as_text():
    latex = sheet_of("[1] \\input{x}\n\n50% & $a_b^c$ #~").latex()
    assert (
        r"{[}1{]} \textbackslash{}input\{x\} 50\% \& \$a\_b\textasciicircum{}c\$ "
        r"\#\textasciitilde{} & 1.00 \\"
    ) in latex.splitlines()
    assert all(rule in latex for rule in (r"\toprule", r"\midrule", r"\bottomrule"))
