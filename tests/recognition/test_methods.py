from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from trilume.core import InputError, Settings
from trilume.core.recognition import Method, register_method

ALBEDO = """
from dataclasses import dataclass
from pathlib import Path
import numpy as np
from trilume.core.recognition import Method

Path(__file__).with_name("ran").touch()

@dataclass
class Albedo(Method):
    sign: int = 1

    def template(self, sample):
        assert sample.source.shape
        return sample.face.albedo.ravel()

    def fit(self, templates, labels):
        self.means = [np.mean(np.array(templates)[labels == label], 0) for label in range(labels.max() + 1)]

    def score(self, template):
        return [self.sign * np.corrcoef(mean, template)[0, 1] for mean in self.means]
"""


@pytest.fixture
def plugin(tmp_path):
    def write(source=ALBEDO):
        (tmp_path / "mine.py").write_text(source, "utf-8-sig")
        return f"{tmp_path / 'mine.py'}:Albedo"

    return write


def test_a_method_file_runs_only_in_a_search_and_takes_its_own_options(enrolled, seen, plugin, tmp_path):
    settings = Settings(plugin())
    assert not (tmp_path / "ran").exists()
    assert enrolled.identify(seen(2, 15, 5), settings, record=False).match.person == "Bo"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.py", "ran"]
    assert enrolled.identify(seen(20), settings, record=False).verdict == "unknown"
    assert enrolled.rank(seen(2, 15, 5), Settings(settings.method, options={"sign": -1}))[-1].person == "Bo"
    with pytest.raises(InputError, match="no option size; it has sign"):
        enrolled.rank(seen(2), Settings(settings.method, options={"size": 1}))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sample.face.albedo", "sample.face.colour", "line 15: AttributeError"),
        ("def fit(", "def fit", "SyntaxError"),
        ("def fit(", "def train(", "abstract method"),
        ("in self.means]", "in self.means[:2]]", r"each of the 4 people, not shape \(2,\)"),
        ("self.sign *", "np.nan *", "not NaN"),
        ("class Albedo", "class Other", "nothing called Albedo"),
        ("(Method)", "", "neither a subclass"),
    ],
)
def test_a_faulty_method_file_gets_one_line_that_names_the_fault(enrolled, seen, plugin, old, new, message):
    with pytest.raises(InputError, match=message):
        enrolled.rank(seen(2), Settings(plugin(ALBEDO.replace(old, new))))


@pytest.mark.parametrize(
    ("method", "options"),
    [("sklearn.svm:SVC", {"C": 10}), ("sklearn.neighbors:KNeighborsClassifier", {"n_neighbors": 1}), ("logistic", {})],
)
def test_any_scikit_learn_classifier_works_on_the_wavelet_features(enrolled, recogniser, seen, method, options):
    register_method("logistic", LogisticRegression())
    settings = Settings(method, stage=4, options=options)
    assert enrolled.rank(seen(2, 15, 5), settings)[0].person == "Bo"
    for name, seed in {"Ada": 1, "Bo": 2}.items():
        recogniser.enroll(name, [seen(seed, yaw) for yaw in (-30, 30, 0)])
    assert [recogniser.rank(seen(seed), settings)[0].person for seed in (1, 2)] == ["Ada", "Bo"]


def test_a_method_is_fitted_once_for_each_revision(recogniser, seen):
    fits = []

    class Counting(Method):
        def template(self, sample):
            return sample.face.depth_mm

        def fit(self, templates, labels):
            fits.append(labels.tolist())

        def score(self, template):
            return np.zeros(len(set(fits[-1])))

    register_method("counting", Counting)
    ada = recogniser.enroll("Ada", [seen(1)]).person
    recogniser.enroll("Bo", [seen(2), seen(2, 30)])
    for candidates in 1, 2:
        recogniser.rank(seen(1), Settings("counting", candidates=candidates))
    recogniser.gallery.remove(ada.id)
    assert [candidate.person for candidate in recogniser.rank(seen(1), Settings("counting"))] == ["Bo"]
    assert fits == [[0, 1, 1], [0, 0]]


def test_a_missing_file_is_named(enrolled, seen):
    with pytest.raises(InputError, match=r"nowhere\.py: No such file"):
        enrolled.rank(seen(1), Settings(f"{Path('nowhere.py')}:Mine"))
