import json
import time

from trilume.app.window.rig.simulation import CAST
from trilume.core.captures.files.folder import save_capture
from trilume.core.devices.simulated.captures import render_capture
from trilume.core.evaluation import studies, tables
from trilume.core.evaluation.evaluation import evaluate
from trilume.core.evaluation.items import tree_items
from trilume.core.evaluation.protocol import Protocol
from trilume.core.recognition.settings import Settings


def test_a_tree_gives_the_figures_of_the_core_and_they_export(operator, picks, tmp_path):
    for name in list(CAST)[:4]:
        for view, yaw in ("a", 0), ("b", 15), ("c", -15):
            save_capture(render_capture(CAST[name], yaw), tmp_path / "tree" / name / view)
    user = operator.start()
    results = user.go("Evaluate").results
    picks += [tmp_path / "tree", tmp_path / "report"]
    user.choose("Data", "A folder of captures")
    user.sees("tree: 4 people")
    user.click("Sweep the wavelet stage")
    user.click("Evaluate")
    user.until(lambda: results.summary.rows)

    trials = studies.comparison(Protocol(("a", "b"), ("c",)), ["default", "wp"], Settings())
    expected = tables.summary_table(evaluate(tree_items(tmp_path / "tree"), trials))[1:]
    assert [row[:-1] for row in results.summary.rows[:2]] == [row[:-1] for row in expected]
    assert [len(plot.listDataItems()) for plot in (results.cmc, results.det, results.sweep)] == [2, 2, 1]
    user.tab("Eigenfaces")
    assert user.find("Component 1").image
    user.tab("Subbands")
    assert user.find("HH").image

    user.click("Export…")
    user.sees("Saved the report")
    assert json.loads((tmp_path / "report" / "report.json").read_text())["results"][0]["people"] == 4


def test_a_long_evaluation_shows_progress_and_can_be_cancelled(operator, enrol, monkeypatch):
    def endless(items, trials, progress):
        while True:
            progress(1, 4)
            time.sleep(0.01)

    monkeypatch.setattr("trilume.app.window.evaluate.page.evaluate", endless)
    enrol("Ada", poses=(0, 15))
    user = operator.start()
    user.go("Evaluate")
    user.sees("1 person")
    user.click("Evaluate")
    assert user.find("Progress").value() == 1
    user.click("Cancel")
    user.until(lambda: user.can_click("Evaluate"))
    user.sees("No results yet")
