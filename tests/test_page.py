"""index.html in headless Chromium, and summary.md in a Markdown parser."""

import json
import math
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from pytest_archeval import Verdict
from pytest_archeval.analysis.summary import Summary
from pytest_archeval.reporters.markdown import escape
from pytest_archeval.reporters.page import MAX_TIMELINES
from pytest_archeval.schema.challenge import SUITE
from tests.stored import made_up, result, store

MARKUP = "</pre></svg><img src=x onerror=alert(1)><script>alert(1)</script> [a](b) | $x^$ {{ 7 * 7 }}"
QUIET = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a run's page. The test fails if the page asks for anything else, or the browser complains."""
    page, noise = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("request", lambda request: request.is_navigation_request() or noise.append(request.url))
    page.on("console", lambda message: noise.append(message.text))
    yield lambda run: page.goto((run / "index.html").as_uri()) and page
    page.close()
    assert not noise


def test_the_page_shows_a_run_and_what_agents_wrote_stays_text(project, visit):
    project.challenge()
    project.agent(f"""
        trial.report(Message(text={MARKUP!r}))
        trial.write("<b>.md", {MARKUP!r})
        trial.run("cat *.md")
        trial.write("prediction.json", '{{"predicted": 100}}')
        submit(64), submit(2), submit(8)
    """)
    run = project.run(f"--agent=mine:{MARKUP}", "--setting=L1,L3", "--archeval-gate=geomean>1")
    page = visit(run.path)
    assert page.locator("img, script, a:not([href^='#'])").count() == 0
    assert page.locator("figure h2").all_inner_texts() == [
        *("From L1 to L3", "Best so far at L1", "Predicted against measured at L3")
    ]
    assert all(chart.bounding_box()["height"] > 200 for chart in page.locator("figure svg").all())
    assert "mine:</pre></svg><img" in page.locator("figure svg").first.text_content()
    assert page.locator("#gate").inner_text().startswith("Gate failed")
    assert page.locator("#heat td").all_inner_texts() == ["0.50", "0.00"]
    for heading, row in (
        ("Designs chosen", "width=8"),
        ("beside the baseline", "cycles (lower is better)\t800\t100\t1600"),
    ):
        page.get_by_text(heading).click()
        assert row in page.locator(f"details:has(h2:text('{heading}'))").inner_text()
    page.locator("#heat td.loss a").click()
    trial = page.locator(".trial[open]")
    assert "L3" in trial.locator("summary").inner_text()
    assert trial.locator(".command pre").inner_text() == f"$ cat *.md\n{MARKUP}"
    assert '+{"width": 64}' in trial.locator(".edit ins").all_inner_texts()
    assert "2: SIM_OK, score 0.500" in trial.locator(".verdict").last.inner_text()
    rendered = MarkdownIt("gfm-like", {"linkify": False}).render((run.path / "summary.md").read_text())
    assert "<td>mine:&lt;/pre&gt;" in rendered
    assert not [tag for tag in ("<img", "<script", "<a ", "<b>") if tag in rendered]


@given(st.text("a_*`[]()<>&#;|\\~!:/=. ", min_size=1).map(lambda text: " ".join(f"a{text}a".split())[:400].strip()))
def test_any_text_in_a_markdown_table_is_shown_as_it_is(text):
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(f"| {escape(text)} |\n| --- |")
    (cell,) = (token for token in tokens if token.type == "inline")
    assert [(part.type, part.content) for part in cell.children] == [("text", text)]


def test_the_page_of_a_large_run_is_bounded(archeval, tmp_path, visit):
    assert archeval("report", store(tmp_path, made_up(900)))[0] == 0
    page = visit(tmp_path)
    assert (page.locator(".trial").count(), page.locator("#heat td").count()) == (MAX_TIMELINES, 180)
    assert page.get_by_text(f"holds {MAX_TIMELINES} of the 900 timelines").is_visible()


def test_the_page_shows_no_win_that_the_holdout_refutes_and_joins_no_settings_that_share_nothing(
    archeval, tmp_path, visit
):
    lucky = result("a", 3.0, reference_score=3.0, holdout=Verdict(outcome="VALIDATION_REJECT"))
    archeval("report", store(tmp_path, [lucky, result("b", 3.0, "L3", reference_score=3.0)]))
    page = visit(tmp_path)
    assert (page.locator("#heat .failed").inner_text(), page.locator("#heat .win").inner_text()) == ("0.00 †", "1.00")
    assert "invalid on the hold-out" in page.locator(".trial summary").first.inner_text()
    assert page.locator("figure").count() == 0


def test_the_reference_run_opens_whole(archeval, tmp_path, visit):
    shipped = SUITE / "reports/reference"
    files = [path for path in shipped.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 1 << 20
    assert not [path for path in files if str(SUITE).encode() + b"/" in path.read_bytes()]
    run = shutil.copytree(shipped, tmp_path / "reference")
    assert archeval("regrade", run)[0] == 0
    (stored,), (group,) = (json.loads((path / "summary.json").read_text())["groups"] for path in (shipped, run))
    assert (group["agent"], group["coverage"], group["geomean"]) == ("search", 1, stored["geomean"])
    assert Summary.model_validate_json((shipped / "summary.json").read_text()).groups[0].geomean == group["geomean"]
    results = [json.loads(path.read_text()) for path in shipped.glob("trials/*/result.json")]
    gains = [math.log(each["score"]) / math.log(each["reference_score"]) for each in results]
    assert group["attainment"] == pytest.approx(sum(gains) / len(gains))
    for path in (shipped, run):
        page = visit(path)
        assert page.locator(".trial:has(.edit ins):has(.verdict)").count() == group["trials"]
        assert page.locator("figure svg").count() == 1


def test_rewards_and_pass_or_fail_cards_are_shown(project, visit):
    project.challenge("rewarded", reward=[{"metric": "cycles", "target": 200}])
    graded = {"metric": {"name": "solved", "direction": "higher", "kind": "pass"}, "baseline": None, "constraints": []}
    project.challenge("solved", {"evaluate.sh": """echo '{"solved": 1}' >$3"""}, **graded)
    project.agent("submit(2), submit(8)")
    run = project.run("--agent=mine", "--setting=L1", "--archeval-gate=closure.pass_rate==1,win_rate==1,valid==2")
    assert run.pytest.ret == 0
    page = visit(run.path)
    assert page.locator("#heat td").all_inner_texts() == ["0.50", "1.00"]
    assert page.locator(".trial summary b").all_inner_texts() == ["0.500 (score 2.000)", "1.000 (reward 1.000)"]
    assert "Best reward so far" in page.locator("figure h2").all_inner_texts()
    assert "0.750" in page.locator("section:has(h2:text('Closure'))").inner_text()
