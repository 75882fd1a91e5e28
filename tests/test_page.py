"""index.html in headless Chromium and Firefox, and summary.md in a Markdown parser."""

import json
import math
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_archeval import Usage, Verdict
from pytest_archeval.analysis.summary import Summary
from pytest_archeval.reporters import page as layout
from pytest_archeval.reporters.designs import SubmittedFile, describe_change
from pytest_archeval.reporters.markdown import escape
from pytest_archeval.schema.challenge import SUITE
from tests import browsers
from tests.project import write_challenge
from tests.stored import made_up, result, store

pytestmark = pytest.mark.xdist_group("browsers")

MARKUP = "</pre></svg></script><!--<img src=x onerror=alert(1)>&amp;<script>alert(1)</script> [a](b) | $x^$ {{ 7 * 7 }}"
ROUGH = f"rough:{MARKUP}"
AGENTS = f"""
import json, pytest
from pytest_archeval import Message, Usage

def submit(trial, width):
    trial.write("design.json", json.dumps({{"width": width, "note": {MARKUP!r}}}))
    trial.run("connector submit_and_wait")

@pytest.fixture
def agent_careful():
    def solve(trial):
        trial.report(Message(text="Thinking.", usage=Usage(input_tokens=10, cost=0.5)))
        trial.write("prediction.json", '{{"predicted": 100, "range": [80, 120]}}')
        trial.run("seq 5000")
        for width in (64, 8, 2):
            submit(trial, width)
    return solve

@pytest.fixture
def agent_rough():
    def solve(trial):
        trial.report(Message(text={MARKUP!r}, usage=Usage(input_tokens=10, cost=0.1)))
        trial.write("<b>.md", {MARKUP!r})
        trial.run("cat *.md")
        if trial.setting == "L1":
            submit(trial, 16)
        raise ValueError({MARKUP!r})
    return solve
"""
# The area is 10 × the width on the workloads, and 12 × the width on the hold-out.
SIMULATE = """
import json, sys
design, workload = (json.load(open(name)) for name in sys.argv[1:3])
cycles = workload["fixed"] + workload["work"] / design["width"]
json.dump({"cycles": cycles, "area": workload.get("lane", 10) * design["width"]}, open(sys.argv[3], "w"))
"""
FILES = {
    "simulate.py": SIMULATE,
    "reference/design.json": '{"width": 12}',
    "workloads/a.json": '{"work": 1600, "fixed": 0}',
    "workloads/b.json": '{"work": 6400, "fixed": 800}',
    "holdout/c.json": '{"work": 2400, "fixed": 0, "lane": 12}',
}
CAREFUL = "toy-careful-L1-r1"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """The page of two agents, in two settings, twice each, which fail a gate."""
    root = tmp_path_factory.mktemp("played")
    write_challenge(root / "challenges/toy", FILES)
    (root / "conftest.py").write_text(AGENTS)
    options = ["--agent=careful", f"--agent={ROUGH}", "--setting=L1,L3", "--archeval-repeats=2", "--archeval-dir=run"]
    command = [sys.executable, "-m", "pytest", *options, "--archeval-gate=attainment>0.5", "-p", "no:hypothesispytest"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert "Gate FAILED" in done.stdout, done.stdout + done.stderr
    return root / "run/index.html"


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """Starts each browser once, when it is first asked for."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(getattr(browsers, name)(tmp_path_factory.mktemp(name))))


def watched(browser):
    """The test fails if a page asks for anything else, or the browser complains."""
    browser.noise.clear()
    yield browser
    assert browser.noise == []


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, started):
    yield from watched(started(request.param))


@pytest.fixture
def chromium(started):
    yield from watched(started("chromium"))


def facts(page):
    return dict(zip(page.texts(".sections dt"), page.texts(".sections dd"), strict=True))


def test_the_overview_has_a_headline_for_each_agent_and_the_distance_from_the_best_known_design(played, browser):
    page = browser.open(played)
    assert page.texts(".agent h2") == [
        "careful attains 0.63 at L1 and 0.63 at L3",
        f"{ROUGH} attains 0.00 at L1 and 0.00 at L3",
    ]
    assert page.texts(".counts a") == ["2 some gain", "2 some gain", "2 invalid on the hold-out", "2 no valid design"]
    assert page.rows(".heat") == [["memory", "toy", "3.00", "0.63", "0.63", "0.00 †", "failed"]]
    assert page.texts("#gate b")[0] == "Gate failed"
    assert page.texts("figure h2") == [
        *("From L1 to L3", "Attainment against cost", "Best so far at L1", "Predicted against measured at L3")
    ]
    assert min(page.each("figure svg", "it.getBoundingClientRect().height")) > 200
    assert "careful attains 0.63 at L3 for $0.50 a trial" in page.texts("figure title")


def test_a_reader_finds_out_why_a_design_that_won_does_not_count(played, browser):
    page = browser.open(played)
    assert "area must be at most 160" in page.each(".heat .failed", "it.title")[0]
    page.click(".counts a", "invalid on the hold-out")
    assert [row[1:6] for row in page.rows("#list")] == [
        [ROUGH, "L1", repeat, "invalid on the hold-out", "0.00"] for repeat in "12"
    ]
    why = facts(page.click("#list tbody a"))["why"]
    assert why.startswith("On the hold-out, the design broke a rule (VALIDATION_REJECT): area must be at most 160.")
    assert f"The agent failed with ValueError: {MARKUP}" in why
    assert len(page.back().rows("#list")) == 2


def test_a_trial_shows_its_final_design_each_workload_and_each_change(played, browser):
    page = browser.open(played, f"#trial={CAREFUL}")
    assert page.texts("#trial h3")[:2] == [
        "The scored metric: cycles (lower is better)",
        "The final design: submission 2",
    ]
    assert json.loads(page.texts(".design")[0]) == {"width": 8, "note": MARKUP}
    assert page.rows("[data-part=tables] > .scroll") == [
        ["a.json", "400", "200", "2.000"],
        ["b.json", "2,400", "1,600", "1.500"],
        ["all", "979.8", "565.7", "1.732"],
        ["hold-out", "600", "300", "2.000"],
    ]
    assert page.texts(".revision .change")[1:] == ["width 64 → 8", "width 8 → 2"]
    assert page.texts(".revision.final :is(.verdict, del, ins)") == [
        *("2. SIM_OK, score 1.732", '-  "width": 64,', '+  "width": 8,')
    ]
    assert "area was 640" in page.texts(".revision.invalid pre")[0]
    assert page.texts(".command pre")[0].split() == ["$", "seq", "5000", *map(str, range(1, 5001))]


def test_a_command_stands_before_what_it_caused(played, chromium):
    kinds = chromium.open(played, f"#trial={CAREFUL}").each("#trial li", "it.className")
    assert [kind for kind in kinds if kind in ("command", "submission", "verdict")] == [
        "command",
        *["command", "submission", "verdict"] * 3,
    ]


def test_the_address_follows_the_filters_and_the_order_and_can_be_copied(played, browser):
    page = browser.open(played, "#trials=")
    assert len(page.rows("#list")) == 8
    page.choose("setting", "L1").click("#list th", "score").click("#list th", "score")
    rows = page.rows("#list")
    assert [row[6] for row in rows] == ["2.828", "2.828", "1.732", "1.732"]
    assert browser.open(played, page.address).rows("#list") == rows
    assert len(page.choose("text", "HOLD-OUT").rows("#list")) == 2
    heading = page.click("#list tbody tr:last-child a").texts("#trial h2")
    assert heading == browser.open(played, page.address).texts("#trial h2")
    assert heading[0].startswith(f"toy: {ROUGH}, L1")
    assert browser.open(played, "#trial=gone").texts("#trial h2") == ["This run has no trial gone"]


def test_every_mention_of_a_trial_leads_to_it(played, chromium):
    page = chromium.open(played)
    ids = {path.name for path in played.parent.glob("trials/*")}
    own_text = "[...it.childNodes].map(node => node.nodeValue).join('')"
    unlinked = page.each("main :not(a)", own_text)
    assert [name for name in ids if name in "".join(unlinked)] == []
    for place in (".banner", "figure", "#figures table"):
        linked = page.each(f"{place} a[href^='#trial=']", "it.getAttribute('href').slice(7)")
        assert linked and set(linked) <= ids
    assert page.click("figure a", "repeat 2: predicted").texts("#trial h2") == ["toy: careful, L3, repeat 2"]


def test_two_agents_stand_side_by_side_on_one_challenge(played, browser):
    page = browser.open(played).click(".heat th a", "toy")
    assert page.texts("[data-part=facts] .who") == ["careful, L1, repeat 1", f"{ROUGH}, L1, repeat 1"]
    assert page.texts("[data-part=design] mark") == ['"width": 8,', '"width": 16,']
    assert len(set(page.each("#compare [data-part=design]", "it.offsetTop"))) == 1
    page.choose("with", "toy-careful-L3-r2")
    assert browser.open(played, page.address).texts("[data-part=facts] .who")[1] == "careful, L3, repeat 2"
    assert page.count(".design mark") == 0


def test_what_agents_wrote_stays_text_in_every_view(played, browser):
    rough = next(played.parent.glob("trials/*rough*L1-r1")).name
    for address in ("", "#trials=", "#figures=", f"#compare={rough}", f"#trial={rough}"):
        page = browser.open(played, address)
        assert (page.count("img, a:not([href^='#'], svg a)"), page.count("script")) == (0, 3)
        assert MARKUP in page.texts("main")[0]
    assert page.texts(".command pre")[0] == f"$ cat *.md\n{MARKUP}"
    rendered = MarkdownIt("gfm-like", {"linkify": False}).render((played.parent / "summary.md").read_text())
    assert "<td>rough:&lt;/pre&gt;" in rendered
    assert not [tag for tag in ("<img", "<script", "<a ", "<b>") if tag in rendered]


def test_every_view_fits_a_phone_and_reads_in_the_dark(played, browser):
    for address in ("", "#trials=", "#figures=", "#compare=", "#trial=toy-careful-L3-r1"):
        page = browser.open(played, address, width=390)
        page.each("details", "it.open = true")
        assert max(page.each("html, .scroll, .dt-layout-table, pre", "it.scrollWidth - it.clientWidth")) == 0
        assert max(page.each("main td, main select", "it.getBoundingClientRect().right")) <= 390
    inks = page.each("body, dt, a:not(svg a)", "getComputedStyle(it).color")
    inks += page.each("figure text", "getComputedStyle(it).fill")
    (paper,) = page.each("body", "getComputedStyle(it).backgroundColor")
    brightness = {colour: sum(map(int, re.findall(r"\d+", colour))) / 3 for colour in (paper, *inks)}
    assert brightness.pop(paper) < 40 < 150 < min(brightness.values())


def test_every_column_is_explained_and_no_number_is_raw(played, chromium):
    for address in ("#trials=", "#figures=", "#trial=toy-careful-L3-r1"):
        page = chromium.open(played, address)
        columns = dict(page.each("main:not([hidden]) th", "[it.textContent, it.title]"))
        unexplained = [name for name, meaning in columns.items() if not meaning.endswith(".")]
        assert columns and [name for name in unexplained if not name.startswith(("careful L", "rough:"))] == []
        assert not re.search(r"\d\.\d{7}", " ".join(page.texts("td, dd")))


def test_charts_are_files_of_their_own_whose_points_lead_to_the_page(played):
    files = sorted(played.parent.glob("charts/*"))
    assert [path.name for path in files] == ["best-score.svg", "cost.svg", "predictions.svg", "settings.svg"]
    links = {link.get("href") for path in files for link in ElementTree.parse(path).iterfind(".//{*}a")}
    assert f"../index.html#trial={CAREFUL}" in links


def test_a_chart_that_has_nothing_to_draw_any_more_is_removed(archeval, tmp_path):
    archeval("report", store(tmp_path, [result("a", 2.0, reference_score=4.0, usage=Usage(cost=1))]))
    assert (tmp_path / "charts/cost.svg").exists()
    archeval("report", store(tmp_path, [result("a", 2.0, reference_score=4.0, usage=Usage(output_tokens=1))]))
    assert list(tmp_path.glob("charts/*")) == []


def test_texts_are_cut_only_if_they_do_not_fit_and_the_design_never_is(
    played, archeval, chromium, monkeypatch, tmp_path
):
    run = shutil.copytree(played.parent, tmp_path / "run")
    (run / f"trials/{CAREFUL}/submissions/2/design.json").write_text("long " * 10_000)
    monkeypatch.setattr(layout, "MAX_CHARACTERS", 200_000)
    archeval("report", run)
    page = chromium.open(run / "index.html", f"#trial={CAREFUL}")
    assert "characters left out" in page.texts(".command pre")[0]
    assert f"archeval show RUN {CAREFUL} --full" in page.texts("#trial code")
    assert page.texts(".design")[0].count("long") == 10_000


def test_a_large_run_lists_every_trial_and_says_how_to_get_the_details_that_it_lacks(
    archeval, tmp_path, chromium, monkeypatch
):
    monkeypatch.setattr(layout, "MAX_DETAILED", 20)
    archeval("report", store(tmp_path, made_up(400)))
    page = chromium.open(tmp_path / "index.html", "#trials=&sort=repeat&order=desc")
    assert page.texts(".dt-info") == ["Showing 1 to 50 of 400 trials"]
    assert "of 20 of the 400" in page.texts("#sample")[0]
    second = page.click(".dt-paging button", "2").rows("#list")
    assert chromium.open(tmp_path / "index.html", page.address).rows("#list") == second
    assert facts(page.click("#list tbody a"))["score"] == second[0][6]
    *command, _, option = page.texts("#trial code")[0].split()[1:]
    assert archeval(*command, tmp_path, option)[0] == 0
    assert "Timeline" in chromium.open(tmp_path / "index.html", page.address).texts("#trial h3")
    assert archeval("report", tmp_path, "--details=nothing") == (
        2,
        "archeval: --details: no trial's id contains `nothing`\n",
    )


def test_the_page_shows_no_win_that_the_holdout_refutes_and_joins_no_settings_that_share_nothing(
    archeval, tmp_path, chromium
):
    lucky = result("a", 3.0, reference_score=3.0, holdout=Verdict(outcome="VALIDATION_REJECT"))
    output = archeval("report", store(tmp_path, [lucky, result("b", 3.0, "L3", reference_score=3.0)]))[1]
    page = chromium.open(tmp_path / "index.html")
    assert (page.texts(".heat .failed"), page.texts(".heat .win")) == (["0.00 †"], ["1.00"])
    assert page.count("figure") == 0
    assert "mine attains 0.00 at L1 and 1.00 at L3." in output
    assert "rank" not in output + page.texts(".agent")[0]


def test_the_instances_of_a_challenge_share_a_row_and_weigh_as_one_in_the_charts(archeval, tmp_path, chromium):
    scores = {"a_s1": 4.0, "a_s2": 4.0, "a_s3": 4.0, "b": 1.0}
    fields = {"reference_score": 4.0, "usage": Usage(cost=1)}
    results = [
        result(name, score, setting, instance_of="a" if "_s" in name else None, **fields)
        for name, score in scores.items()
        for setting in ("L1", "L3")
    ]
    archeval("report", store(tmp_path, results))
    page = chromium.open(tmp_path / "index.html")
    assert [row[1:4] for row in page.rows(".heat")] == [["a 3 instances", "4.00", "1.00"], ["b", "4.00", "0.00"]]
    assert {"mine attains 0.50 at L1", "mine attains 0.50 at L1 for $1.00 a trial"} < set(page.texts("figure title"))
    assert [row[0] for row in page.click(".heat td a").rows("#list")] == ["a_s1", "a_s2", "a_s3"]
    by_challenge, by_instance = (tmp_path / "summary.md").read_text().split("## By ")[1:]
    assert ("a_s2" in by_challenge, "| a_s2 | mine | L1 | 1.000 |" in by_instance) == (False, True)


def test_without_the_table_library_the_page_is_written_and_says_what_it_lacks(archeval, tmp_path, monkeypatch):
    monkeypatch.setattr(layout.datatables, "source", lambda: None)
    assert archeval("report", store(tmp_path, [result("a", 2.0)]))[0] == 0
    assert "needs the Python package itables" in (tmp_path / "index.html").read_text()


def test_the_page_of_a_history_keeps_labels_as_text_and_fits_a_phone(archeval, tmp_path, browser):
    runs = [store(tmp_path / str(n), [result("a", n, reference_score=4.0)], label=f"{n}{MARKUP}") for n in (2, 4)]
    archeval("history", *runs, "--out", tmp_path / "history")
    page = browser.open(tmp_path / "history/index.html", width=390)
    assert (page.rows(".heat"), page.count("img, script")) == ([["a", "0.50", "1.00"]], 0)
    assert page.texts("td[data-label=run]") == [f"2{MARKUP}", f"4{MARKUP}"]
    assert page.count("figure svg title") == 2
    assert max(page.each("html, .scroll", "it.scrollWidth - it.clientWidth")) == 0


def test_a_run_without_a_scored_trial_has_a_page(archeval, tmp_path, chromium):
    for name, results in (("empty", []), ("broken", [result("a", "ERROR", detail="no simulator")])):
        archeval("report", store(tmp_path / name, results))
        for address in ("#trials=", "#compare=", ""):
            page = chromium.open(tmp_path / name / "index.html", address)
    assert page.texts(".agent h2") == ["mine has no scored trial at L1"]
    assert facts(page.click(".heat td a"))["why"].endswith("(ERROR): no simulator.")


def test_the_reference_run_opens_whole(archeval, tmp_path, chromium):
    shipped = SUITE / "reports/reference"
    files = [path for path in shipped.glob("trials/**/*") if path.is_file()]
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
    for trial in shipped.glob("trials/*"):
        page = chromium.open(run / "index.html", f"#trial={trial.name}")
        assert all(page.count(part) for part in (".edit ins", "li.verdict", ".design", ".revision.final"))
        assert "did not store the baseline's figure for each workload" in page.texts("[data-part=tables]")[0]
    assert page.count("figure svg") == 1


def test_rewards_and_pass_or_fail_cards_are_shown(project, chromium):
    project.challenge("rewarded", reward=[{"metric": "cycles", "target": 200}])
    graded = {"metric": {"name": "solved", "direction": "higher", "kind": "pass"}, "baseline": None, "constraints": []}
    project.challenge("solved", {"evaluate.sh": """echo '{"solved": 1}' >$3"""}, **graded)
    project.agent("submit(2), submit(8)")
    run = project.run("--agent=mine", "--setting=L1", "--archeval-gate=closure.pass_rate==1,win_rate==1,valid==2")
    assert run.pytest.ret == 0
    page = chromium.open(run.path / "index.html")
    assert page.texts(".heat td") == ["0.50", "1.00"]
    assert "Best reward so far" in page.texts("figure h2")
    assert facts(page.click(".heat td a", "0.50"))["attainment"] == "0.500 (score 2.000)"
    assert facts(page.back().click(".heat td a", "1.00"))["attainment"] == "1.000 (reward 1.000)"
    assert "0.750" in page.click("nav a", "All figures").texts("td[data-label=reward]")
    assert all(meaning.endswith(".") for meaning in page.each("table:has([data-label=reward]) th", "it.title"))


@pytest.mark.parametrize(
    ("name", "before", "after", "line"),
    [
        ("d.json", b'{"a": {"b": 1}, "c": 2}', b'{"a": {"b": [3]}}', "a.b 1 → [3], c 2 → unset"),
        ("d.json", b'{"a": 1}', b'\xef\xbb\xbf{\r\n"a":1\r\n}', "the same design again"),
        ("d.json", b'{"a": 1}', b"{oops", "d.json +1 −3 lines"),
        ("p.cc", b"one\ntwo\n", b"one\r\n--x;\r\n\xff\r\n", "p.cc +2 −1 lines"),
        ("p.cc", b"one\n", b"two\n" * 3000, "p.cc changed, and is too long to compare"),
    ],
    ids=range(5),
)
def test_the_change_between_two_designs_is_told_in_a_line(name, before, after, line):
    assert describe_change(*({name: SubmittedFile(name, data)} for data in (before, after)))[0] == line


@given(st.text("a_*`[]()<>&#;|\\~!:/=. ", min_size=1).map(lambda text: " ".join(f"a{text}a".split())[:400].strip()))
def test_any_text_in_a_markdown_table_is_shown_as_it_is(text):
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(f"| {escape(text)} |\n| --- |")
    (cell,) = (token for token in tokens if token.type == "inline")
    assert [(part.type, part.content) for part in cell.children] == [("text", text)]
