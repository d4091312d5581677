"""The HTML page, as text and in a real browser."""

import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

import harness
import made_up
from harness import hatmpi

MACHINE = {"cpu": {"cores": 2}, "stack": {"openmpi": "4.1.6", "ucx": "1.15.0", "pml": "ucx"}}
WINNERS = [("alltoall", "linear", 4, 2, [1024, 2048, 4096])]
SITE = harness.SOURCE / "tests/fixtures/format-4/bundles"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        hatmpi("report", source, "--out", "r.html")
        self.feed(Path("r.html").read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def test_a_report_stands_alone_and_keeps_text_as_text():
    hostile = '<script src="x">&amp;</script>'
    made_up.bundle("b", {**MACHINE, "name": hostile, "cpu": {"model": hostile, "cores": 8}}, WINNERS, {"inter": 65536})
    shutil.rmtree("b.data")
    page = Page("b")
    assert "script" not in page.tags and not page.attributes & {"src", "href"} and hostile in page.text
    order = [
        "Not verified",
        "Eager and rendezvous",
        "tuned 64 KiB",
        "Choice by ranks and size",
        "2 nodes: measured",
        "Machine",
    ]
    assert sorted(order, key=page.text.index) == order and page.tags.count("polyline") == 3 * 2 + 2


def test_a_report_says_when_its_curves_are_predicted(shared):
    hatmpi("emit", "--machine", harness.SOURCE / "configs/machines/example-hdr.yaml", "--nodes", 4, "--out", "b")
    assert "nodes: predicted" in Page("b").text
    assert re.search(r"Latency on \d+ ranks, \d+ nodes: measured", Page(shared / "datasets/marenostrum5").text)


def test_a_line_does_not_cross_sizes_that_its_algorithm_skipped():
    made_up.dataset("d", MACHINE)
    sizes = [2**power for power in range(3, 15)]
    rows = [f"allreduce,default,0,4,2,{size},10,slowest_rank,9" for size in sizes]
    rows += [f"allreduce,ring,0,4,2,{size},20,slowest_rank,9" for size in (16, 32, 4096, 8192, 16384)]
    Path("d/measurements.csv").write_text("\n".join([made_up.HEADER, *rows]) + "\n")
    Page("d")
    chart = Path("r.html").read_text().split("Latency on 4 ranks")[1].split("</svg>")[0]
    assert sorted(len(points.split()) for points in re.findall('points="(.*?)"', chart)) == [2, 3, 12]


def test_each_level_has_a_map_of_only_the_rank_counts_with_a_rule():
    winners = [("allreduce", "ring", 8, 4, [1024, 2048, 4096])]
    made_up.bundle("b", MACHINE, winners)
    safe, fast = Page("b").text.split("size at the safe level")[1].split("size at the fast level")
    assert "The default stays everywhere" in safe and set(re.findall(r"([\d-]+) ranks, [^:]*: ", fast)) >= {"8"}
    assert "2 ranks, " not in fast and "8 ranks, 1 KiB to 8 KiB: ring" in fast


def test_a_site_has_one_page_with_every_bundle():
    shutil.copytree(SITE, "site", symlinks=True)
    names = [path.parent.name for path in SITE.glob("*/tuning.yaml")]
    page = Page("site")
    assert names and all(page.text.count(name) >= 3 for name in names)
    shutil.rmtree(f"site/{names[0]}")
    assert "not made yet" in Page("site").text
    assert "holds several" in hatmpi("report", "site", "--baseline", "x", "--out", "r.html", status=2).stderr


# It lists what sticks out of the window, or must be scrolled to.
MEASURE = """<script>
document.querySelectorAll("details").forEach(part => part.open = true);
const tooWide = [...document.querySelectorAll("body *")].filter(part =>
  part.getBoundingClientRect().right > innerWidth ||
  (part.className == "table" && part.scrollWidth > part.clientWidth));
const charts = [...document.querySelectorAll("svg[role]")].map(chart => chart.getBoundingClientRect().height);
document.title = JSON.stringify([tooWide.map(part => part.tagName), charts]);
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_nothing_is_wider_than_the_window():
    made_up.bundle("b", {**MACHINE, "cpu": {"model": "x" * 200, "cores": 2}}, WINNERS, {"inter": 65536})
    Page("b")
    Path("measured.html").write_text(Path("r.html").read_text() + MEASURE)
    offline = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")
    flags = ("--headless", "--no-sandbox", "--user-data-dir=profile", "--window-size=900,700", "--dump-dom")
    page = harness.run("chromium", *offline, *flags, Path("measured.html").resolve().as_uri()).stdout
    too_wide, chart_heights = json.loads(re.search("<title>(.*?)</title>", page)[1])
    assert too_wide == [] and len(chart_heights) >= 3 and min(chart_heights) > 30
