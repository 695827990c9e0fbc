import nbformat
from nbclient import NotebookClient

from nested_result import led_by_groups, nested_result

# With no wait before a bar appears, brief work stands in for long work.
CELLS = [
    "import sbmkit as sk, sbmkit._progress as progress\n"
    "graph = sk.SBM.planted([500] * 8, p_in=0.03, p_out=0.008).sample(seed=1)\n"
    "progress._QUIET_SECONDS = progress._FRAME_SECONDS = 0",
    "sk.fit(graph, runs=2, sweeps=1000, threads=1, seed=1)",
    "data = sk.sweep(sizes=[20, 20], density=0.3, contrast=0.2, instances=8, seed=1)",
    "progress._QUIET_SECONDS = 600\nquiet = sk.fit(graph, runs=1, seed=1)",
]


def test_a_kernel_shows_progress_and_then_the_result():
    bars = {index: [] for index in range(len(CELLS))}

    class Watcher(NotebookClient):
        def process_message(self, message, cell, index):
            if message["msg_type"] == "update_display_data":
                bars[index].append(message["content"]["data"]["text/html"])
            return super().process_message(message, cell, index)

    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    _, fit, _, quiet = Watcher(notebook, kernel_name="python3").execute().cells
    assert any("<progress" in bar and "Sampling" in bar for bar in bars[1])
    assert any("<progress" in bar and "Running instances" in bar for bar in bars[2])
    cleared, result = fit.outputs
    assert cleared.data["text/html"] == bars[2][-1] == ""
    assert "Structured" in result.data["text/html"]
    assert quiet.outputs == []


def test_the_notebook_form_has_the_groups_before_the_levels_and_blocks():
    shown = led_by_groups()._repr_html_()
    parts = ["Group 1: 55 nodes", "Without edges: 10", "<table", "Level-1 group 2: 40", "Block 11:"]
    assert sorted(parts, key=shown.index) == parts


def test_the_notebook_form_is_small_and_keeps_names_as_text():
    names = [f"<script>${node}$" for node in range(20_000)]
    shown = nested_result(20, 100, names=names)._repr_html_()
    assert len(shown) < 20_000
    assert "<script" not in shown
    assert "&lt;script&gt;$" in shown
