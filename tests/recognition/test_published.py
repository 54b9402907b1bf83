from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trilume.core import InputError, Settings, WaveletPca, examine, render_capture
from trilume.core.faces.model.grid import mean_face
from trilume.core.recognition.methods.published.classifiers import NearestCentre, NearestFeatureLine
from trilume.core.recognition.methods.published.images import frontal_image
from trilume.core.recognition.methods.published.subspaces import lda, pca
from trilume.core.recognition.methods.published.weighted_subbands import WeightedSubbands
from trilume.core.recognition.methods.wavelets import subbands


def fitted(classifier, samples, labels):
    classifier.fit(samples, labels)
    return classifier


def test_distances_to_centres_and_to_feature_lines():
    samples, labels = np.array([[0.0, 0], [2, 0], [10, 5]]), np.array([0, 0, 1])
    probe = np.array([10.0, 3])
    assert fitted(NearestCentre(), samples, labels).distances(probe) == pytest.approx([np.hypot(9, 3), 2])
    assert fitted(NearestFeatureLine(), samples, labels).distances(probe) == pytest.approx([3, 2])
    assert fitted(NearestFeatureLine(), samples, labels).foot(probe, 0) == pytest.approx((0, 1, 5, 3))


@given(st.integers(0, 1000))
def test_a_feature_line_is_never_farther_than_the_nearest_sample(seed):
    rng = np.random.default_rng(seed)
    samples, labels, probe = rng.normal(size=(9, 4)), rng.permutation(9) % 4, rng.normal(size=4)
    nearest = [np.linalg.norm(samples[labels == label] - probe, axis=1).min() for label in range(4)]
    assert (fitted(NearestFeatureLine(), samples, labels).distances(probe) <= np.add(nearest, 1e-9)).all()


def test_pca_follows_the_variance_and_lda_the_classes():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    samples = rng.normal(0, (3, 0.1), (400, 2)) + np.outer(labels, (0, 2))
    assert abs(pca(samples, 1).axes[0, 0]) > 0.99
    across, along = abs(lda(samples, labels).axes[0])
    assert along > 30 * across


def test_lh_holds_horizontal_edges():
    stripes = np.tile([[1.0], [-1.0]], (8, 16))
    energy = {name: float((band**2).sum()) for name, band in subbands(stripes, "sym8", 1).items()}
    assert energy == pytest.approx({"LL": 0, "LH": 256, "HL": 0, "HH": 0}, abs=1e-6)


@pytest.mark.parametrize(("wavelet", "stage"), [("morl", 1), ("nonsense", 1), ("db4", 9)])
def test_an_impossible_transform_is_refused(wavelet, stage):
    with pytest.raises(InputError, match="wavelet"):
        subbands(np.zeros((256, 256)), wavelet, stage)


def test_equalised_subbands_ignore_any_tone_curve():
    images = np.random.default_rng(0).uniform(size=(5, 128, 128))
    model = fitted(WeightedSubbands(), images, np.arange(5))
    scores = model.score(images[3])
    assert scores.argmax() == 3
    assert model.score(images[3] ** 3) == pytest.approx(scores)


@pytest.mark.parametrize(
    "choice", [{"method": "x"}, {"stage": 0}, {"false_accept_rate": 0}, {"without": frozenset({"normals", "depth"})}]
)
def test_impossible_settings_are_refused(choice):
    with pytest.raises(InputError):
        Settings(**choice)


@pytest.mark.parametrize(("wavelet", "stage"), [("db4", 5), ("haar", 2), ("sym8", 6)])
def test_the_quick_band_is_that_of_the_whole_transform(wavelet, stage):
    model, template = WaveletPca(wavelet=wavelet, stage=stage), np.random.default_rng(0).normal(size=(128, 128))
    assert model.band(template) == pytest.approx(model.stages(template)[-1]["LL"].ravel(), abs=1e-4)


def test_with_the_pose_left_in_a_turned_head_is_nearest_its_own_depth_image():
    model = WaveletPca(align="none")
    images = [[model.template(examine(render_capture(seed, yaw))) for seed in (1, 2, 3)] for yaw in (0, 12)]
    assert np.ptp(images[0][0]) == pytest.approx(25, abs=12), "a nose's height, in mm"
    model.fit(images[0], np.arange(3))
    assert [model.score(image).argmax() for image in images[1]] == [0, 1, 2]


def test_what_lies_beside_a_face_is_no_part_of_its_frontal_picture():
    face = examine(render_capture(1)).face
    before_a_wall = replace(face, albedo=np.where(mean_face().region > 0, face.albedo, 5))
    assert frontal_image(before_a_wall, depth=False) == pytest.approx(frontal_image(face, depth=False), abs=1e-5)
