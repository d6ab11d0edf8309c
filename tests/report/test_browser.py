"""The report in real Chromium: names that look hostile, a real recording and an energy sweep."""

import re
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
import yaml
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


@contextmanager
def opened(project):
    """Open the report in a phone's window. It must print no error and fetch nothing."""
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


@pytest.fixture
def page(project):
    with opened(project) as page:
        yield page


def downloaded(page, part, title):
    with page.expect_download() as download:
        part.get_by_role("link", name=title, exact=True).first.click()
    return download.value.path()


def open_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")


def assert_reads_well(page):
    open_everything(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    shown = " ".join(page.locator("p, li, td, figcaption").all_inner_texts())
    assert not re.findall(r"\b(?:nan|None|inf|\d+e\+\d+)\b", shown)


def test_names_stay_text_and_the_page_fits_a_narrow_window_and_paper(page, project):
    assert page.locator("td", has_text=HOUSE).count()
    assert page.pdf().startswith(b"%PDF")
    assert not page.locator("details:not([open])").count()
    assert_reads_well(page)
    assert not list(project.folder.rglob("x"))
    assert f"'{HOUSE}" in project.table("scores").house.tolist()
    latex = (project.folder / "results/mine/report_files/houses.tex").read_text()
    assert r"\$(touch x) \{a\}\_\%\&\#" in latex


def test_tables_sort_and_download(page):
    page.get_by_role("navigation").get_by_text("The data").click()
    part = page.locator(".table", has_text="The characteristics of each house.")
    for right in (["9", "10", "100"], ["100", "10", "9"]):
        part.locator("th button").last.click()
        assert part.locator("tbody td:last-child").all_inner_texts() == right
    table = pd.read_csv(downloaded(page, part, "CSV"), index_col="House")
    assert table.loc[f"'{HOUSE}"].tolist() == [100, True]
    assert r"\toprule" in downloaded(page, part, "LaTeX").read_text()


def test_the_figure_and_the_methods_download_from_the_page(page):
    assert not page.locator("details[open]").count()
    figure = page.locator("figure").first
    assert downloaded(page, figure, "PDF").read_bytes().startswith(b"%PDF")
    assert "<svg" in downloaded(page, figure, "SVG").read_text()
    open_everything(page)
    methods = downloaded(page, page, "text").read_text()
    assert "b (my_models.Mean) with the model's own training code" in methods
    assert "recipe" not in methods


def test_hidden_columns_are_signalled_only_where_there_are_some(page):
    open_everything(page)
    hint = page.locator(".table", has_text="Precision").locator(".more")
    hint.wait_for(state="visible")
    page.set_viewport_size({"width": 1600, "height": 800})
    hint.wait_for(state="hidden")


def test_each_choice_in_the_explorer_draws_what_was_predicted(page, project):
    open_everything(page)
    page.wait_for_selector(".explorer[data-shown]")
    page.locator(".explorer select").first.select_option(index=0)
    page.wait_for_selector(".explorer[data-shown^='1|']")
    seen = set()
    for name in ("House", "Appliance", "Model", "Day", "Hours"):
        select = page.locator(".explorer label", has_text=name).first.locator("select")
        before = page.get_attribute(".explorer", "data-shown")
        # The day stays when the house changes, so it may already be the second in the list.
        select.select_option(index=0 if select.evaluate("(s) => s.selectedIndex") == 1 else 1)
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


def test_the_explorer_jumps_to_the_worst_days_in_order(page, project):
    open_everything(page)
    page.wait_for_selector(".explorer[data-shown]")
    page.locator(".explorer select").first.select_option("2")
    page.locator(".explorer select").nth(1).select_option("Washing machine at 300 s")
    rows = pd.read_parquet(
        project.folder / "results/mine/predictions/2/washing_machine_300s.parquet"
    )
    by_day = (rows["a.0"] - rows.truth).abs().groupby(rows["__time__"].dt.date).sum()
    page.locator(".explorer select").nth(3).select_option(str(by_day.nlargest(3).index[-1]))
    for day, rank in zip(by_day.nlargest(2).index, ("model's worst", "second worst"), strict=True):
        page.get_by_role("button", name="worst day").click()
        page.wait_for_selector(f".explorer[data-shown*='{day}']")
        assert rank in page.locator(".explorer output").inner_text()


def run_study(folder, dataset, study):
    project = Project(folder)
    values = {
        "run": ["mine"],
        "datasets": {"homes": dataset},
        "studies": {"mine": study | {"dataset": "homes"}},
    }
    (folder / "nilm-effects.yaml").write_text(yaml.safe_dump(values))
    project.command("run")
    return project


def test_a_real_recording_with_several_appliances_and_seeds(tmp_path, shared):
    cases = [{"appliance": name, "periods": [120]} for name in ("dishwasher", "washing_machine")]
    study = {"kind": "households", "cases": cases, "models": ["fcn"], "seeds": [0, 1]}
    study |= {"train_share": 0.5, "training": {"epochs": 10}}
    project = run_study(tmp_path, {"format": "table", "path": f"{shared}/data/refit_8s"}, study)
    scores = project.table("scores").query("appliance == 'dishwasher'")
    with opened(project) as page:
        assert "cannot answer" in page.locator(".answer").inner_text()
        assert not page.locator(".label").count()  # which would say "simulated"
        assert_reads_well(page)
        part = page.locator(".table", has_text="the mean of 2 seeds").first
        row = pd.read_csv(downloaded(page, part, "CSV")).iloc[0]
        assert row["fcn (W)"] == pytest.approx(scores.mae.mean())
        assert row["fcn (W), 95% low"] < row["fcn (W)"] < row["fcn (W), 95% high"]

        page.wait_for_selector(".explorer[data-shown]")
        day = page.get_attribute(".explorer", "data-shown").split("|")[3]
    path = tmp_path / "results/mine/predictions/2/dishwasher_120s.parquet"
    truth_w = pd.read_parquet(path).set_index("__time__").truth.loc[day]
    assert len(truth_w) > 0.95 * 720
    assert truth_w.max() > 1000


def test_an_energy_sweep_has_its_baselines_and_its_rates_sort_by_value(tmp_path):
    study = {"kind": "requirements", "appliances": ["washing_machine"], "models": ["sgn"]}
    study |= {"periods": [60, 300, 1800], "block_s": 1800, "folds": 2, "house_counts": []}
    study |= {"context_samples": 35, "training": {"blocks_per_state": 20, "epochs": 1}}
    with opened(run_study(tmp_path, {"format": "table", "path": DATA}, study)) as page:
        assert "cannot tell, because it has 3 test houses" in page.locator(".answer").inner_text()
        assert_reads_well(page)
        part = page.locator(".table", has_text="Mean MAE (Wh)")
        assert all(name in part.inner_text().lower() for name in ("zero", "constant"))
        part.get_by_role("button", name="Rate").click()
        rates = part.locator("tbody td:nth-child(3)").all_inner_texts()
        assert rates[:3] == ["every 60 s", "every 5 min", "every 30 min"]
        table = pd.read_csv(downloaded(page, part, "CSV"))
    assert list(table.select_dtypes(exclude=["number", "bool"])) == ["Appliance", "Model"]
    assert not table.columns.str.contains(r"\.\d$").any()  # which pandas adds to a repeated title
