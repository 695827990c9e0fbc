import networkx
import numpy as np

import sbmkit as sk
from nested_result import nested_result


def test_the_table_has_each_block_with_its_hubs():
    result = nested_result(names=[f"n{node}" for node in range(120)])
    headline, table, facts = result.summary().split("\n\n")
    assert headline.startswith("12 blocks in")
    assert "The 12 blocks nest into 3 at level 1." in facts
    rows = [line.split() for line in table.splitlines()[1:]]
    assert [row[:3] for row in rows] == [[f"{block}", "10", "0.96"] for block in range(12)]
    assert rows[1][6] == f"n{11 + result.graph.degrees[11:20].argmax()},"
    blocks = result.labels[result.graph.edges]
    inside = 2 * (blocks == 0).all(axis=1).sum() / (blocks == 0).sum()
    assert rows[0][4:6] == [f"{inside:.0%}", "inside"]


def test_a_doubtful_hub_does_not_stand_for_its_block():
    rows = nested_result(1, 12, 6).summary().split("\n\n")[1].splitlines()[1:]
    members = [int(word.strip(",")) for row in rows for word in row.split()[-5:]]
    assert len(members) == 60
    assert np.all(np.array(members) % 6)


def test_edges_that_leave_a_block_say_where_they_go():
    model = sk.SBM([30, 30], [[0.02, 0.6], [0.02, 0.02]], directed=True)
    result = sk.fit(model.sample(seed=1), seed=1)
    senders, receivers = result.labels[[0, -1]]
    assert f"% to {receivers}" in result.summary()
    assert f"% from {senders}" in result.summary()


def test_a_fit_is_told_without_jargon():
    club = sk.as_graph(networkx.karate_club_graph(), weight=False)
    text = " ".join(sk.fit(club, degree_corrected=False, seed=1).summary().split())
    assert text.index("Structured: the odds are") < text.index("best-connected members")
    assert "a nat is 1.44 bits" in text
    assert not any(word in text for word in ("log p", "Limit", "Kesten"))


def test_a_coarsened_fit_says_what_it_was_merged_from(tmp_path):
    fine = sk.fit(sk.SBM.planted([30] * 4, p_in=0.6, p_out=0.02).sample(seed=1), seed=1)
    coarse = fine.coarsen(3).coarsen(2)
    assert (fine.merged_from, coarse.merged_from) == (None, 4)
    text = " ".join(coarse.summary().split())
    assert "merged from the 4 of the fit" in text
    assert "found 2 blocks" not in text
    sk.save_report(coarse, tmp_path / "report.html", check=False)
    assert "We merged the 4 blocks" in (tmp_path / "report.html").read_text("utf-8")
