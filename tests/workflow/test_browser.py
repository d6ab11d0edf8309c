"""The report in real Chromium, from a study whose names look hostile."""

import csv
import io
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from projects import DATA, Project

HOUSE = "=cmd|<img src=x onerror=alert(1)> $(touch x) {a}_%&#"
PLUG = "</script><b>Dish `id` washer"
TRAIT = "@size<script>alert(2)</script>"
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("browser"))
    data = project.folder / DATA
    for number, house in enumerate(["1", "2", HOUSE], start=1):
        readings = pd.read_csv(data / f"{number}.csv").rename(columns={"dishwasher": PLUG})
        (data / f"{number}.csv").unlink()
        readings.to_csv(data / f"{house}.csv", index=False)
    pd.DataFrame({"house": ["1", "2", HOUSE], TRAIT: [10, 9, 100]}).to_csv(data / "houses.csv")
    project.run(
        plugins={name: {"nilmtk": "my_models.Mean"} for name in ("a", "b")},
        models=["a", "b"],
        terms=[TRAIT],
        cases=[{"appliance": name, "periods": [300]} for name in (PLUG, "washing_machine")],
    )
    return project


@pytest.fixture
def page(project):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, trouble = browser.new_page(viewport={"width": 380, "height": 800}), []
        address = (project.folder / "results/report.html").as_uri()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on(
            "request", lambda r: r.url.startswith((address, "data:", "blob:")) or trouble.append(r)
        )
        page.goto(address)
        yield page
        browser.close()
    assert not trouble


def test_names_stay_text_and_the_page_fits_a_narrow_window_and_paper(page, project):
    assert page.locator("td", has_text=HOUSE).count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert page.pdf().startswith(b"%PDF")
    assert not page.locator("details:not([open])").count()
    assert not list(project.folder.rglob("x"))
    assert f"'{HOUSE}" in project.table("scores").house.tolist()
    latex = (project.folder / "results/mine/report_files/the_houses.tex").read_text()
    assert r"\$(touch x) \{a\}\_\%\&\#" in latex


def test_tables_sort_and_download(page):
    page.get_by_text("The houses", exact=True).click()
    part = page.locator(".table", has_text="The houses.")
    for right in (["9", "10", "100"], ["100", "10", "9"]):
        part.locator("th button").last.click()
        assert part.locator("tbody td:last-child").all_inner_texts() == right
    with page.expect_download() as download:
        part.get_by_text("Download CSV").click()
    rows = list(csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert rows[1] == [f"'{HOUSE}", "100", "true"]


def test_each_choice_in_the_explorer_draws_what_was_predicted(page, project):
    seen = set()
    for name in ("House", "Appliance", "Model", "Day", "Hours"):
        select = page.locator(".explorer label", has_text=name).first.locator("select")
        page.wait_for_selector(".explorer[data-shown]")
        before = page.get_attribute(".explorer", "data-shown")
        select.select_option(index=1)
        page.wait_for_function(
            "(old) => document.querySelector('.explorer').dataset.shown != old", arg=before
        )
        seen.add(
            "".join(
                page.locator("svg[role] .truth").evaluate_all("(p) => p.map((e) => e.outerHTML)")
            )
        )
    assert len(seen) == 4  # the truth is the same for either model

    day = page.get_attribute(".explorer", "data-shown").split("|")[3]
    path = project.folder / "results/mine/predictions/2/washing_machine_300s.parquet"
    rows = pd.read_parquet(path).set_index("__time__").loc[day]
    found = page.evaluate(
        """async (day) => {
            const entries = JSON.parse(document.querySelector('.explorer script').textContent);
            const own = entries.find((e) => e.house == '2' && e.case.startsWith('Washing'));
            return [...(await unpacked(own.days[day], 4))[1]].filter((w) => w != UNKNOWN);
        }""",
        day,
    )
    assert found == pytest.approx(rows.truth.tolist(), abs=0.5)
