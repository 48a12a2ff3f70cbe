"""Why a file of any format is refused. Each message goes on from the file's name."""

from avviewer.vessels.errors import UserError

MAX_PIXELS = 80_000_000

TOO_LARGE = f"has more than the limit of {MAX_PIXELS // 10**6} million pixels."
DAMAGED = "is cut short or damaged and cannot be read. Copy it from the camera again."
SEVERAL_PHOTOS = "holds more than one photo, as pages or frames. Save each photo in a file of its own."


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UserError(TOO_LARGE)
