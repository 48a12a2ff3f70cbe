"""The shapes in a JSON file of LabelMe."""

import base64
import io
import json
import math
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from avviewer.formats.map_values import MOST_VALUES, Value, value_name
from avviewer.photo.decoding.refusals import MAX_PIXELS
from avviewer.vessels.arrays import Floats, Mask
from avviewer.vessels.errors import UserError

_HEAD_BYTES = 65536  # the shapes come before the copy of the photo


def is_labelme(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b'"shapes"' in file.read(_HEAD_BYTES)
    return False


def drawn_on(path: Path) -> str:
    """The name of the photo that LabelMe had open. Empty if the file does not say."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return PureWindowsPath(json.loads(path.read_bytes())["imagePath"]).name  # which takes either slash
    return ""


def read_labelme(path: Path) -> list[Value]:
    """The background, and a value for each label."""
    try:
        content = json.loads(path.read_bytes())
        size, layers = (content["imageWidth"], content["imageHeight"]), dict[str, Image.Image]()
        if math.prod(size) > MAX_PIXELS or len({each["label"] for each in content["shapes"]}) >= MOST_VALUES:
            raise UserError(f"{path.name} is for a picture of too many pixels, or has over {MOST_VALUES - 1} labels.")
        for shape in content["shapes"]:
            if (name := value_name(shape["label"])) == "background":  # it erases what was drawn before
                for layer in layers.values():
                    _draw(layer, shape, path, 0)
                continue
            if name not in layers:
                layers[name] = Image.new("1", size)
            _draw(layers[name], shape, path, 1)
        masks = {name: np.asarray(layer) for name, layer in layers.items()}
        background = ~np.logical_or.reduce([np.zeros(size[::-1], bool), *masks.values()])
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"The label map {path.name} is damaged or was not saved by LabelMe.") from error
    return [Value((name,), mask) for name, mask in ({"background": background} | masks).items()]


def _draw(layer: Image.Image, shape: dict[str, Any], path: Path, fill: int) -> None:
    pen, points = ImageDraw.Draw(layer), [(float(x), float(y)) for x, y in shape["points"]]
    match shape.get("shape_type") or "polygon":
        case "polygon":
            corner, inside = _filled(np.array(points).reshape(-1, 2), layer.size)
            pen.bitmap(corner, Image.fromarray(inside), fill)
        case "circle":
            pen.circle(points[0], math.dist(*points), fill)
        case "rectangle":
            pen.rectangle([*np.min(points, 0).tolist(), *np.max(points, 0).tolist()], fill)
        case "mask":
            with Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as mask:
                pen.bitmap(tuple(map(int, points[0])), Image.fromarray(np.asarray(mask.convert("L")) > 0), fill)
        case "line" | "linestrip":
            raise UserError(f"{path.name} holds lines, which have no width. Draw the vessels as polygons.")


def _filled(points: Floats, size: tuple[int, int]) -> tuple[tuple[int, int], Mask]:
    """The pixels whose centers lie in a polygon, and where they begin.

    Pillow and OpenCV also fill all that the outline touches, which would widen each vessel by a pixel.
    """
    corners = np.floor(points + 0.5).astype(int).clip(0, size)
    (left, top), (right, bottom) = corners.min(0).tolist(), corners.max(0).tolist()
    turns = np.zeros((bottom - top + 1, right - left + 1), bool)
    for at in range(len(points)):
        (x, y), (to_x, to_y) = points[at - 1], points[at]
        if len(rows := np.arange(*sorted((corners[at - 1, 1], corners[at, 1])))):
            columns = np.floor(x + (rows + 0.5 - y) * (to_x - x) / (to_y - y) + 0.5).astype(int)
            turns[rows - top, columns.clip(left, right) - left] ^= True
    return (left, top), np.logical_xor.accumulate(turns, 1)
