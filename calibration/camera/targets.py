"""Boards to print."""

from io import BytesIO

from PIL import Image, ImageDraw

from trilume.calibration.camera.boards import Board
from trilume.core.errors import InputError

_PX_PER_MM = 20
_MARGIN_MM = 12
_PAPERS_MM = {"A4": (297, 210), "A3": (420, 297), "A2": (594, 420)}


def target_page(board: Board) -> Image.Image:
    """The board at life size, with a caption, on the smallest paper that holds it."""
    sides_mm = (board.columns + 1) * board.square_mm, (board.rows + 1) * board.square_mm
    for paper, paper_mm in _PAPERS_MM.items():  # noqa: B007
        if max(sides_mm) + 2 * _MARGIN_MM <= paper_mm[0] and min(sides_mm) + 2 * _MARGIN_MM <= paper_mm[1]:
            break
    else:
        raise InputError(f"a board of {sides_mm[0]:g} by {sides_mm[1]:g} mm does not fit on A2 paper")
    if board.square_mm < 5:
        raise InputError("squares under 5 mm are too small to print")
    width, height = (side * _PX_PER_MM for side in (paper_mm if sides_mm[0] >= sides_mm[1] else paper_mm[::-1]))
    page = Image.new("1", (width, height), 1)
    pattern = Image.fromarray(board.pattern(round(board.square_mm * _PX_PER_MM)))
    page.paste(pattern, ((width - pattern.width) // 2, (height - pattern.height) // 2))
    options = f"--board {board.columns}x{board.rows} --square {board.square_mm:g}"
    if board.charuco:
        options += f" --charuco --dictionary {board.dictionary} --marker {board.marker_share * board.square_mm:g}"
    caption = f"Print on {paper} at actual size and keep flat.   trilume calibrate camera {options}"
    spot = width // 2, (height + pattern.height) // 2 + 8 * _PX_PER_MM
    ImageDraw.Draw(page).text(spot, caption, fill=0, anchor="mm", font_size=2.5 * _PX_PER_MM)
    return page


def target_pdf(board: Board) -> bytes:
    """`target_page` as a PDF file."""
    file = BytesIO()
    target_page(board).save(file, "PDF", resolution=25.4 * _PX_PER_MM, creationDate=None, modDate=None)
    return file.getvalue()
