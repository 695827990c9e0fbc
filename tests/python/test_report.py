"""Reports as a reader meets them, in headless Chromium."""

import shutil
import subprocess
from contextlib import contextmanager

import networkx
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import sbmkit as sk
from nested_result import led_by_groups, nested_result
from sbmkit.inference.fitting.continuum import WARNING

MARKUP = [
    "</script><script>window.obeyed = 1</script>",
    '<img src=x onerror="window.obeyed = 1">',
    "<i>a</i> &amp; %{x} $y$",
    "<!-- Zoë",
]
OBEYED = "window.obeyed || document.querySelector('img:not(.picture), i, tspan[style*=italic]')"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, path):
    """The page, which must raise no error and ask for nothing but its own file."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1240, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    own = (path.as_uri(), "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.goto(path.as_uri())
    page.wait_for_selector("#status", state="detached")
    yield page
    page.close()
    assert faults == []


def cells(page):
    return np.array(page.evaluate("document.getElementById('matrix').data[0].z"))


def click_box(page, label):
    page.locator("#tree .slice", has_text=label).first.locator("path").click(force=True)


def test_exploring_a_report_whose_names_hold_markup(browser, tmp_path):
    names = [f"{MARKUP[node % 4]}{node}" for node in range(120)]
    result = nested_result(names=names, attributes={MARKUP[1]: MARKUP * 30})
    sk.save_report(result, tmp_path / "report.html", title=MARKUP[0])
    adjacency, degrees = result.graph.to_numpy(), result.graph.degrees
    order = np.lexsort((-degrees, result.labels))
    with opened(browser, tmp_path / "report.html") as page:
        assert page.title() == page.inner_text("h1") == MARKUP[0]
        assert np.array_equal(cells(page), adjacency[np.ix_(order, order)])
        doubtful = page.locator("#doubts td:first-child").all_inner_texts()
        assert sorted(doubtful) == sorted(names[::10])

        click_box(page, "group 1")
        expect(page.locator("#selection h3")).to_have_text("All nodes › Level-1 group 1")
        assert np.array_equal(cells(page), adjacency[np.ix_(order[40:80], order[40:80])])
        expect(page.locator("#selection .key")).to_contain_text(f"{MARKUP[2]} (10)")

        page.fill("#search", "<!-- zoe75")
        row = [names[75], "7", "100%", str(degrees[75]), MARKUP[3]]
        expect(page.locator("#matches td")).to_have_text(row)
        page.click("#matches td button")
        expect(page.locator("#selection h3")).to_contain_text("group 1 › Block 7")
        members = page.locator("#selection td:first-child").all_inner_texts()
        assert sorted(members) == sorted(names[70:80])
        assert "<i>a</i> &amp; %{x} $…" in page.locator("#matrix .ytick").all_text_contents()

        page.hover("#matrix .nsewdrag", force=True)
        expect(page.locator("#matrix .hovertext")).to_contain_text("<")
        assert not page.evaluate(OBEYED)
        page.dblclick("#matrix .nsewdrag", force=True, delay=20)
        expect(page.locator("#matrix .ytitle")).to_have_text("blocks")
        assert cells(page).shape == (120, 120)


def downloaded(page):
    with page.expect_download() as download:
        page.click("#save")
    return download.value.path().read_bytes()


def test_the_button_saves_the_same_table_as_python(browser, tmp_path):
    odd = ["=1+1", "-2", "@x", 'a,"b"', "two\n,lines", "Zoë 北京", "long" * 80, *MARKUP, "plain"]
    names = [f"{odd[node % len(odd)]}{node}" for node in range(120)]
    result = nested_result(names=names)
    for name in "report.html", "nodes.csv":
        result.save(tmp_path / name)
    with opened(browser, tmp_path / "report.html") as page:
        table = downloaded(page)
    assert table == (tmp_path / "nodes.csv").read_bytes()
    assert b"'=1+1" in table


@pytest.mark.parametrize("groups", ["parity", ["e", "o"] * 60])
def test_the_groups_lead_and_are_compared_with_known_ones(browser, tmp_path, groups):
    result = led_by_groups()
    sk.save_report(result, tmp_path / "report.html", groups=groups)
    with opened(browser, tmp_path / "report.html") as page:
        widths = page.locator("img.picture").evaluate_all("all => all.map(x => x.naturalWidth)")
        assert len(widths) == 2
        assert min(widths) > 500
        known = page.inner_text("#known-groups")
        ami = sk.metrics.ami(result.labels, ["e", "o"] * 60)
        assert "The groups against the truth, on 110 nodes: AMI 1.000" in known
        assert f"The blocks against the truth, on 120 nodes: AMI {ami:.3f}" in known
        held = ["0", "e (55)", "1", "o (55)", "no edges", "e (5), o (5)"]
        expect(page.locator("#known-groups td")).to_have_text(held)

        page.click("#finding button[data-group='1']")
        expect(page.locator("#group h3")).to_have_text("Group 1")
        page.click("#group button:text('Show more')")
        members = page.locator("#group td:first-child").all_inner_texts()
        assert sorted(map(int, members)) == list(range(1, 110, 2))
        page.click("#finding button[data-group='2']")
        expect(page.locator("#group h3")).to_have_text("Without edges")

        assert page.locator("#doubts td").all_inner_texts()[:5] == ["5", "1", "55%", "0", "100%"]
        assert "share of independent runs" in page.inner_text("#doubtful-nodes")
        assert "probab" not in page.inner_text("#doubtful-nodes")
        click_box(page, "Level-1 group 2")
        expect(page.locator("#selection .key").first).to_contain_text("no edges (10)")


def test_a_continuum_is_warned_of_beside_the_verdict(browser, tmp_path):
    sk.fit(networkx.grid_2d_graph(20, 20), seed=1, threads=1).save(tmp_path / "grid.html")
    with opened(browser, tmp_path / "grid.html") as page:
        assert WARNING in page.inner_text(".verdict")
        assert WARNING not in page.inner_text("#model-check")


def test_a_hundred_thousand_nodes_in_thousands_of_blocks(browser, tmp_path):
    random = np.random.default_rng(1)

    def noise(length):
        return [random.bytes(length).hex() for _ in range(100_000)]

    names = noise(16)
    result = nested_result(1, 4000, 25, degree=16, names=names, attributes={"hash": noise(32)})
    result.save(tmp_path / "large.html")
    assert (tmp_path / "large.html").stat().st_size < 10**7
    with opened(browser, tmp_path / "large.html") as page:
        assert "no room for the attribute 'hash'" in page.inner_text("#blocks")
        assert page.locator("#tree .slice").count() < 500
        assert downloaded(page).splitlines()[-1].startswith(f"{names[-1]},3999,".encode())
        assert cells(page).mean() == pytest.approx(result.graph.density, rel=0.05)
        page.fill("#search", names[76_543])
        page.click("#matches td button")
        expect(page.locator("#selection h3")).to_contain_text(f"Block {76_543 // 25}")

        page.click("#selection h3 button")
        box = page.locator("#matrix .nsewdrag").bounding_box()
        page.mouse.move(box["x"] + 50, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 90, box["y"] + 90, steps=3)
        page.mouse.up()
        page.wait_for_function("() => document.getElementById('matrix').data[0].x[0] > 5000")


@pytest.mark.parametrize("directed", [False, True])
def test_the_matrix_leaves_unobserved_pairs_open(browser, tmp_path, directed):
    graph = sk.Graph(
        [(0, 1), (0, 2), (1, 3), (1, 4)],
        directed=directed,
        weights=[5, 4, 2, 1],
        unobserved=[(0, 3)],
        nonrespondents=[2, 3, 4],
    )
    result = sk.fit(graph, n_blocks=1, runs=1, seed=1)
    sk.save_report(result, tmp_path / "report.html", check=False)
    with opened(browser, tmp_path / "report.html") as page:
        np.testing.assert_array_equal(cells(page).astype(float), graph.to_numpy())
        expect(page.locator("#matrix")).to_contain_text("unobserved")
        expect(page.locator("#selection")).to_contain_text("strength")


def test_the_command_reports_on_a_bipartite_network(browser, tmp_path):
    network, report = tmp_path / "<b>&visits.csv", tmp_path / "report.html"
    network.write_text("plant,insect,weight\nrose,bee,2\nrose,fly,1\niris,bee,5\niris,moth,3\n")
    options = ["--bipartite", "--seed", "7", "--report", report]
    subprocess.run(["sbmkit", "fit", network, *options], check=True, capture_output=True)
    with opened(browser, report) as page:
        assert page.inner_text("h1") == "Blocks of <b>&visits.csv"
        assert page.inner_text(".verdict").startswith("No blocks found")
        assert sorted(cells(page).tolist()) == [[2, 0, 1], [5, 3, 0]]
        assert "simulated from the fit" in page.inner_text("#model-check")
        for part in f"sbmkit {sk.__version__}", "seed 7", "weighted, bipartite network", "(2017)":
            assert part in page.inner_text("#methods")


@pytest.mark.parametrize(
    ("name", "message"), [("out.pdf", "end in .html"), ("no/out.html", "folder")]
)
def test_a_report_that_cannot_be_written_is_refused_first(tmp_path, name, message):
    command = ["sbmkit", "fit", "missing.txt", "--report", tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr


def test_attributes_describe_the_blocks_and_stay_text(browser, tmp_path):
    columns = {MARKUP[2]: [MARKUP[node // 40] for node in range(120)], "coin": [0, 1] * 60}
    nested_result(3, 1, 40, attributes=columns).save(tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        rows = [MARKUP[2], "category", "1.00", "0.001", "coin", "category", "0.00", "1"]
        expect(page.locator("#attributes td")).to_have_text(rows)
        expect(page.locator("#finding")).to_contain_text(f"{MARKUP[2]}={MARKUP[2]} (100% vs 33%)")
        assert not page.evaluate(OBEYED)
