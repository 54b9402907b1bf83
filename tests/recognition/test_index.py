from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from threading import Barrier

import cv2
import numpy as np
import pytest

from trilume.core import CancelledError, Gallery, Photo, Recogniser, examine, in_parallel, render_capture
from trilume.core.arrays import unit
from trilume.core.caching import cached_attribute
from trilume.core.recognition import index, templates
from trilume.core.recognition.keys import Keys
from trilume.core.recognition.methods.default.method import DefaultMethod
from trilume.core.recognition.methods.default.signature import KEY_LENGTH

RECORDED_KIND = "key/5-c6b43b4c"
RECORDED_KEY = [0.109, -0.098, -0.113, -0.109, -0.094, 0.055, -0.101, -0.027, -0.051, -0.086, -0.082, -0.047]


def named(decision):
    return decision.match and decision.match.person


def test_changes_through_another_handle_are_followed(tmp_path, seen):
    with Gallery.open(tmp_path / "g.db", create=True) as one, Gallery.open(tmp_path / "g.db") as other:
        desk = Recogniser(one)
        assert named(desk.identify(seen(1, 30))) is None
        ada = Recogniser(other).enroll("Ada", [seen(1)]).person
        assert named(desk.identify(seen(1, 30))) == "Ada"
        other.rename(ada.id, "Ada L")
        assert named(desk.identify(seen(1, 30))) == "Ada L"
        other.remove(ada.id)
        assert desk.identify(seen(1, 30)).candidates == ()


def test_a_sample_removed_during_a_search_matches_neither_then_nor_later(recogniser, seen, monkeypatch):
    ada = recogniser.enroll("Ada", [seen(1)]).person
    recogniser.enroll("Ada", [seen(2)], accept_unlike=True)
    doomed, compare = [recogniser.gallery.samples(ada.id)[1].id], DefaultMethod.compare

    def compare_and_remove(*arguments):
        found = compare(*arguments)
        while doomed:
            recogniser.gallery.remove_sample(doomed.pop())
        return found

    assert named(recogniser.identify(seen(2, take=1))) == "Ada"
    monkeypatch.setattr(DefaultMethod, "compare", compare_and_remove)
    assert [named(recogniser.identify(seen(2, take=1))) for _ in range(2)] == [None, None]


def test_an_enrolment_that_is_rolled_back_leaves_nothing_to_match(recogniser, seen):
    recogniser.enroll("Ada", [seen(1)])
    with suppress(KeyError), recogniser.gallery.transaction():
        recogniser.enroll("Bo", [seen(2)])
        assert named(recogniser.identify(seen(2, take=1), record=False)) == "Bo"
        raise KeyError
    recogniser.enroll("Cy", [seen(3)])
    assert [named(recogniser.identify(seen(seed, take=1))) for seed in (1, 2, 3)] == ["Ada", None, "Cy"]


def test_a_change_of_method_rebuilds_the_templates_even_inside_a_transaction(recogniser, seen, monkeypatch):
    recogniser.enroll("Ada", [seen(1)])
    kinds, upgraded = set(recogniser.gallery.kinds()), Recogniser(recogniser.gallery)
    monkeypatch.setattr(templates, "METHOD_VERSION", 1000)
    with recogniser.gallery.transaction():
        upgraded.enroll("Bo", [seen(2)])
    assert [named(upgraded.identify(seen(seed, 30))) for seed in (1, 2)] == ["Ada", "Bo"]
    assert not kinds & set(recogniser.gallery.kinds())


def test_a_rebuild_that_is_stopped_goes_on_where_it_was(recogniser, seen, monkeypatch):
    recogniser.enroll("Ada", [seen(1), seen(1, 30), seen(1, -30)])
    monkeypatch.setattr(templates, "METHOD_VERSION", 1000)
    monkeypatch.setattr(index, "_SAMPLES_A_TRANSACTION", 1)
    steps = []

    def stop_at_two(done, total):
        if done == 2:
            raise CancelledError

    with pytest.raises(CancelledError):
        Recogniser(recogniser.gallery).refresh(stop_at_two)
    Recogniser(recogniser.gallery).refresh(lambda *step: steps.append(step))
    assert steps == [(0, 1), (1, 1)]


def test_templates_do_not_change_without_their_version():
    """If this fails, raise METHOD_VERSION, and record the new kind and numbers here."""
    made = templates.templates_of(examine(render_capture(1, 10)))
    key = templates.unpacked_key(made[templates.kind("key")])
    assert templates.kind("key") == RECORDED_KIND
    np.testing.assert_allclose(key[:12], RECORDED_KEY, atol=0.006)


@pytest.mark.parametrize("seed", range(4))
def test_keys_that_are_read_in_steps_find_whom_exact_cosines_find(seed, seen, monkeypatch):
    monkeypatch.setattr("trilume.core.recognition.keys._WORTH_A_KERNEL", 1000 * (seed % 2))
    monkeypatch.setattr("trilume.core.gallery.templates._TEMPLATES_A_READ", 7)
    rng, model, keys = np.random.default_rng(seed), templates.sample_of(seen(1), None), Keys.none("key")
    model = replace(model, source=Photo(np.zeros((2, 2), np.uint8)))
    vectors, has_key = unit(rng.normal(size=(90, KEY_LENGTH))), rng.random(90) < 0.8
    with Gallery.in_memory() as gallery:
        for number, (vector, has) in enumerate(zip(vectors, has_key, strict=True)):
            key = templates.packed_key(vector) if has else b""
            gallery.add(str(number), [replace(model, templates={templates.kind("key"): key})])
            if rng.random() < 0.1 or number == 89:
                keys = keys.extended(gallery, shared=True)
        assert Keys.none("key").extended(gallery, False, until=40).count == has_key[:40].sum()
    assert (keys.count, keys.without) == (has_key.sum(), 90 - has_key.sum())
    for number in np.flatnonzero(has_key):
        assert keys.nearest(unit(vectors[number] + 2 * unit(rng.normal(size=KEY_LENGTH))), 3)[0] == number + 1
        assert templates.unpacked_key(templates.packed_key(vectors[number])) @ vectors[number] > 0.9995


def test_a_photo_finds_people_enrolled_before_and_after_the_first_photo_was_met(recogniser):
    captures = [render_capture(seed) for seed in (1, 2, 3)]
    for number, capture in enumerate(captures):
        recogniser.enroll(str(number), [capture])
        for earlier in range(number + 1) if number else ():
            photo = Photo(captures[earlier].frames[0], capture.camera, capture.response)
            assert recogniser.rank(photo)[0].person == str(earlier)


def test_overlapping_batches_give_opencv_its_threads_back():
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    first, second = in_parallel(abs, range(20)), in_parallel(abs, range(20))
    next(first), next(second)
    list(first)
    assert cv2.getNumThreads() == 1
    list(second)
    assert cv2.getNumThreads() == 3
    cv2.setNumThreads(before)


def test_two_instances_work_out_a_cached_attribute_at_once():
    both_inside = Barrier(2, timeout=60)

    class Slow:
        @cached_attribute
        def turn(self):
            return both_inside.wait()

    with ThreadPoolExecutor(2) as pool:
        slow = [Slow(), Slow()]
        assert sorted(pool.map(lambda one: one.turn, slow)) == sorted(one.turn for one in slow) == [0, 1]
