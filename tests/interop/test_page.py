"""The HTML report, opened from a file in Chromium.

It saves pictures of the page if MBPLAN_SCREENSHOTS names a folder.
"""

import json
import os
import random
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import outage
import pytest
from harness import Project
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

NOW = datetime(2025, 6, 12, 6, 30)
DAY, HOUR = timedelta(days=1), timedelta(hours=1)
ERROR = "canceling statement due to statement timeout"
FINDING = {"mbplan": "entry", "origin": "verify", "as_of": "2025-06-10 06:00Z"}  # As exported.


def attempts(model, start, step, rows):
    """Each batch from `start`, built five minutes after its end or, if it is open, just now."""
    chance = random.Random(model)
    while start <= NOW:
        busy = 0.6 if start.weekday() >= 5 or (step == HOUR and start.hour < 7) else 1
        elapsed = min(1, (NOW - start) / step)
        yield {
            "model": model,
            "start": f"{start}Z",
            "end": f"{start + step}Z",
            "status": "success",
            "as_of": f"{min(start + step + timedelta(minutes=5), NOW)}Z",
            "rows": round(rows * busy * elapsed * chance.uniform(0.85, 1.15)),
        }
        start += step


def load(project, lines):
    project.mbplan("import", stdin="".join(json.dumps(line) + "\n" for line in lines))


def report(project, code=1, **options):
    project.mbplan("report --output report.html", code, **options)
    return project.root / "report.html"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A second report, so that some gaps are new, some still open and one repaired."""
    project = Project(tmp_path_factory.mktemp("shop"))
    project.now = f"{NOW}Z"
    built = {"begin": "2025-03-01", "command": "true"}
    project.track("customers", **built)
    project.track("orders", **built, tags=["finance"])
    project.track("page_views", **{**built, "begin": "2025-05-01"}, batch_size="hour")
    project.track("refunds", **built, tags=["finance"])
    history = {
        (line["model"], line["start"][5:13]): line
        for line in [
            *attempts("customers", datetime(2025, 3, 1), DAY, 900),
            *attempts("orders", datetime(2025, 3, 1), DAY, 48000),
            *attempts("page_views", datetime(2025, 5, 1), HOUR, 210000),
            *attempts("refunds", datetime(2025, 3, 1), DAY, 300),
        ]
    }
    del history["orders", "06-03 00"], history["orders", "06-04 00"]
    history["orders", "06-02 00"].update(as_of="2025-06-02 00:05Z", rows=140)
    history["orders", "06-06 00"].update(rows=51234)
    history["refunds", "04-20 00"].update(rows=0)
    repaired = history.pop(("refunds", "06-05 00"))
    failed = [history.pop(("page_views", f"06-11 {hour}")) for hour in (21, 22, 23)]
    load(project, history.values())
    for day, status, note in (
        ("05-13", "late", "raw.orders has 312 more rows than were read"),
        ("05-14", "drifted", "the table holds twice the rows that were written"),
    ):
        judged = history["orders", f"{day} 00"]
        finding = {"status": status, "detail": note, "rank": judged["as_of"], **FINDING}
        load(project, [{**judged, **finding}])
    closed = "--status accepted --reason 'the shop was closed'"
    project.mbplan(f"record orders --start 2025-04-18 --end 2025-04-19 {closed}")
    project.mbplan("record page_views --start 2025-05-28T09 --end 2025-05-28T13 --status stale")
    report(project, now="2025-06-11 06:30")
    load(project, [{**line, "status": "failed", "error": ERROR, "rows": None} for line in failed])
    load(project, [{**repaired, "as_of": "2025-06-11 09:00Z"}])
    return report(project)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=1100, scheme="light", scripts=True):
        send = self.driver.execute_cdp_cmd
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        send("Emulation.setDeviceMetricsOverride", size)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        send("Emulation.setEmulatedMedia", {"features": [feature]})
        send("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.driver.get(path.as_uri())

    def find(self, selector):
        return self.until(lambda: self.all(selector))[0]

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition):
        return WebDriverWait(self.driver, 60, poll_frequency=0.02).until(lambda _: condition())

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def models(self):
        return self.texts(".model:not([hidden]) h2")

    def filter(self, words):
        self.find("[type=search]").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, words)
        return self.models()

    def reach(self, card):
        """Scrolls to a card that is open, and waits for its charts."""
        self.driver.execute_script("arguments[0].scrollIntoView()", self.find(card))
        self.find(f"{card} .charts")

    def requests(self):
        events = [json.loads(e["message"])["message"] for e in self.driver.get_log("performance")]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        return [event["params"]["request"]["url"] for event in sent]


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.add_argument("--headless=new")
    options.add_argument("--no-sandbox")  # Containers have none, and the pages are our own.
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--disable-component-update")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    assert shutil.which("chromedriver"), "chromedriver is missing: run share/setup interop"
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        driver.get("about:blank")
        yield driver


@pytest.fixture
def page(browser):
    """Whatever a test does, the console stays empty and nothing but the report is asked for."""
    page = Page(browser)
    page.requests()
    yield page
    assert browser.get_log("browser") == []
    asked_for = {url for url in page.requests() if not url.startswith("data:")}
    assert asked_for == {browser.current_url.partition("#")[0]}


def save_picture(page, name):
    if folder := os.environ.get("MBPLAN_SCREENSHOTS"):
        page.driver.save_screenshot(str(Path(folder, f"{name}.png")))


def test_what_matters_reads_without_the_script(page, shop):
    page.open(shop, scripts=False)
    assert page.all(".charts, button") == []
    summary = page.find("header").text
    for words in (
        "5 incidents 6 gaps in 2 of 4 models",
        "1 new gap\n5 still open\n1 repaired",
        "page_views failed, 2025-06-11T21 through 2025-06-11T23 new 3 batches in 1 model\n"
        f"First cause: page_views 2025-06-11T21 (failed): {ERROR}\n"
        "Once the cause is fixed:\n"
        "mbplan backfill --select page_views --start 2025-06-11T21 --end 2025-06-12T00",
        "paste this in the project's folder:\nmbplan backfill ",
        "Not verified",
    ):
        assert words in summary
    assert page.models() == ["orders", "page_views", "refunds", "customers"]
    orders = page.find(".model").text
    assert "2025-06-03 through 2025-06-04, 2 batches open for 1 day never built" in orders
    assert "--select orders --start 2025-06-02 --end 2025-06-05" in orders


def test_the_filter(page, shop):
    page.open(shop)
    assert page.filter("PAGE_") == ["page_views"]
    assert page.filter("tag:finance") == ["orders", "refunds"]
    assert page.filter("finance missing") == ["orders"]
    assert page.filter("nonesuch") == []
    assert page.find("main").text == "No model matches."
    assert len(page.filter("")) == 4
    page.find("[type=checkbox]").click()
    assert page.models() == ["orders", "page_views"]


def test_details_by_pointer_keyboard_and_touch(page, shop):
    page.open(shop)
    page.reach("#m1")
    assert sorted(page.texts("#m1 .days .gap")) == ["D", "L", "M", "M", "P"]
    ActionChains(page.driver, duration=0).move_to_element(page.find("#m1 .days .partial")).perform()
    readout = page.find("#m1 .readout")
    assert readout.text.startswith("2025-06-02: partial, a gap · 140 rows · last read at")
    page.find("#m1 .days .grid").send_keys(Keys.DOWN * 4)
    assert readout.text == "2025-06-06: done · 51,234 rows · built after it ended"
    page.find("#m1 .bars").send_keys(Keys.LEFT * 8)
    assert readout.text == "2025-06-04: missing, a gap · never built"

    page.reach("#m2")
    hour = page.find("#m2 .hours .failed")
    box = page.driver.execute_script("return arguments[0].getBoundingClientRect()", hour)
    for kind, points in ("touchStart", [{"x": box["x"] + 5, "y": box["y"] + 5}]), ("touchEnd", []):
        page.driver.execute_cdp_cmd(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points}
        )
    assert page.find("#m2 .readout").text == f"2025-06-11T21: failed, a gap · {ERROR}"
    assert page.texts("#m2 .hours .stale") == ["S"] * 4


@pytest.mark.parametrize("before", ["", "delete Navigator.prototype.clipboard"])
def test_copy(page, shop, before):
    page.open(shop)
    page.driver.execute_script(before)
    card = "header" if before else "#m1"
    page.find(f"{card} button").click()
    page.until(lambda: page.texts(f"{card} button")[0] == "Copied")
    command = page.texts(f"{card} pre")[0]
    search = page.find("[type=search]")
    search.send_keys(Keys.CONTROL, "v")
    assert search.get_property("value") == command


@pytest.mark.parametrize(("width", "scheme"), [(1100, "light"), (360, "dark")])
def test_it_fits_and_follows_the_scheme(page, shop, width, scheme):
    page.open(shop, width, scheme)
    for card in "#m0", "#m3", "#m2", "#m1":
        page.reach(card)
    run = page.driver.execute_script
    assert run("return document.documentElement.scrollWidth") <= width
    red = int(run("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))
    assert (red > 128) == (scheme == "light")
    run("scrollTo(0, 0)")
    save_picture(page, f"report-{width}-{scheme}")


def test_markup_in_names_and_errors_stays_text(page, tmp_path):
    name = "<b id=mine>&amp;\"'@@title@@%s"
    error = "</script><!-- <script> <img id=mine> </pre> café"
    project = Project(tmp_path)
    project.track(name, tags=["<i id=mine>"])
    failure = {"start": "2025-03-01", "end": "2025-03-06", "status": "failed", "error": error}
    load(project, [{"model": name, "as_of": project.now, **failure}])
    page.open(report(project))
    page.find(".days .failed").click()
    assert page.models() == [name]
    assert page.texts(".why") == [error]
    assert page.find(".model .readout").text.endswith(error)
    assert page.all("#mine") == []


def test_a_secret_is_blanked_before_it_is_escaped(page, tmp_path):
    secret = 'sesame<&">open'
    project = Project(tmp_path)
    project.track("clicks")
    failure = {"start": "2025-03-01", "end": "2025-03-06", "status": "failed"}
    load(project, [{"model": "clicks", "as_of": project.now, "error": f"no {secret}", **failure}])
    path = report(project, env={"MBPLAN_SECRET_WORD": secret})
    page.open(path)
    assert page.find(".why").text.startswith("no ")
    assert "sesame" not in path.read_text()


def test_all_is_well(page, tmp_path):
    project = Project(tmp_path)
    project.track("clicks", batch_size="month")
    project.track("later", begin="2030-01-01")
    page.open(report(project, code=0))
    assert page.find("header.well h1").text == "No gaps in 2 models"
    assert page.texts("#m0 .days .pending") == ["~"] * 5


@pytest.fixture(scope="module")
def outage_page(tmp_path_factory):
    return report(outage.make(tmp_path_factory.mktemp("outage")))


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1100, 360])
def test_an_outage_and_two_faults_are_on_the_first_screen(page, outage_page, width, scheme):
    page.open(outage_page, width, scheme)
    assert page.find("h1").text.startswith("3 incidents")
    titles = page.all(".incident h2")
    assert [title.text.split(",")[0] for title in titles] == [
        "Outage",
        f"{outage.LACKING} lacks late rows",
        f"{outage.FAILING} failed",
    ]
    assert titles[-1].rect["y"] + titles[-1].rect["height"] < 900
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= width
    save_picture(page, f"outage-{width}-{scheme}")
    page.driver.execute_script("arguments[0].scrollIntoView()", page.find("#picture"))
    save_picture(page, f"picture-{width}-{scheme}")


def test_the_picture_follows_the_filter_and_leads_to_the_details(page, outage_page):
    page.open(outage_page)
    assert len(page.all("#picture a")) == outage.MODELS
    assert page.texts("#picture a")[0] == f"{outage.FAILING}FPM"
    assert page.all(".model[open]") == []
    page.all(".incident .size")[1].click()
    chain = [outage.name(number) for number in range(40, 44)]
    assert page.models() == page.texts("#picture a .name") == chain
    assert page.filter("failed") == page.texts("#picture a .name") == [outage.FAILING]

    page.all(".spans button")[-1].click()
    failed = page.find("#picture .failed.gap:not(.cell)")
    ActionChains(page.driver, duration=0).move_to_element(failed).perform()
    readout = page.find("#picture .readout").text
    assert readout in [f"{outage.FAILING} · 2026-02-{day}: failed, a gap" for day in (17, 18)]
    failed.click()
    page.find(".model[open] .charts")
    assert outage.ERROR in page.find(".model[open]").text


def test_a_thousand_hourly_models(page, tmp_path):
    project = Project(tmp_path)
    names = [f"model_{number:04}" for number in range(1000)]
    project.configure(
        models={name: {"begin": "2020-01-01", "batch_size": "hour"} for name in names}
    )
    whole = {"start": "2020-01-01", "end": "2025-03-06", "status": "success", "as_of": project.now}
    load(project, [{"model": name, **whole} for name in names if name != "model_0777"])
    path = report(project)
    assert path.stat().st_size < 2_000_000
    page.open(path)
    assert page.models()[:2] == ["model_0777", "model_0000"]
    assert page.all(".charts") == []
    assert page.filter("0999") == ["model_0999"]
    page.find("#m999 summary").click()
    page.find("#m999 .hours .done")
