import numpy as np

from trilume.app.window.widgets.picture import Picture


def test_a_picture_shows_each_frame_whatever_the_last_one_was(qtbot):
    qtbot.addWidget(picture := Picture("Live picture"))
    for shape, colour in ((5, 7, 3), (250, 90, 10)), ((5, 7, 3), (1, 2, 3)), ((5, 7), 80), ((9, 3, 3), (0, 0, 200)):
        before = picture.image and picture.image.cacheKey()
        picture.set_frame(np.full(shape, colour, np.uint8))
        assert picture.image.size().toTuple() == shape[1::-1] and picture.image.cacheKey() != before
        assert picture.image.pixelColor(2, 4).getRgb() == (*np.broadcast_to(colour, 3), 255)
