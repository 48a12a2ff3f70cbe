"""Photos in TIFF files. tifffile knows the pages and planes; Pillow has more codecs and color spaces."""

import io
import logging
import struct
from itertools import islice

import numpy as np
from PIL import ExifTags, Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffFile, TiffPage, TiffPages

from avviewer.photo.decoding.pixels import to_bytes, upright_rgb
from avviewer.photo.decoding.refusals import DAMAGED, SEVERAL_PHOTOS, check_size
from avviewer.photo.field import resize
from avviewer.vessels.arrays import Bytes, Floats
from avviewer.vessels.errors import UserError

_PLAIN_CODECS = (COMPRESSION.NONE, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.LZMA)
_ALPHA = ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
_MOST_PAGES = 32  # more than any pyramid of previews has
_LARGEST_THUMBNAIL_PX = 320
_COMPARED_PX = 48
_SAME_PICTURE_LEVELS = 3  # the mean difference at that size: JPEG previews stay under 2, and two eyes differ by more

# It logs the tags that it finds odd, and a description may name the patient.
logging.getLogger("tifffile").disabled = True


def read_tiff(content: bytes, size: tuple[int, int] | None) -> Bytes:
    """The one photo in the file. With `size`, the first page of that size. A UserError goes on from the file's name."""
    try:
        with TiffFile(io.BytesIO(content)) as file:
            pages = _pages(file)
            if channels := _color_channels(file, pages):
                return _upright(np.dstack([_gray_values(_from_page(content, page)) for page in channels]), pages[0])
            if size and sorted(size) == sorted((pages[0].imagelength, pages[0].imagewidth)):
                return _rgb(content, pages[0])
            photo, *others = sorted(pages, key=lambda page: -page.imagewidth * page.imagelength)
            if len(pages) > _MOST_PAGES and not size:
                raise UserError(SEVERAL_PHOTOS)
            rgb = _rgb(content, photo)
            if not size and not all(_is_preview(content, page, rgb) for page in others):
                raise UserError(SEVERAL_PHOTOS)
            return rgb
    except (UserError, MemoryError, Image.DecompressionBombError):
        raise
    except Exception as error:  # the decoders raise every kind
        raise UserError(DAMAGED) from error


def _pages(file: TiffFile) -> list[TiffPage]:
    """Some programs put a preview first, and the photo in a page below it."""
    top = [page.aspage() for page in islice(file.pages, _MOST_PAGES + 1)]
    below = [each.aspage() for page in top if page.subifds for each in islice(TiffPages(page), _MOST_PAGES)]
    return [page for page in top + below if not page.is_mask]


def _color_channels(file: TiffFile, pages: list[TiffPage]) -> list[TiffPage]:
    """The red, green and blue pages of a photo that ImageJ or Bio-Formats has split. Otherwise none."""
    planes = [page for page in pages if page.shape == pages[0].shape and page.samplesperpixel == 1]
    if len(planes) != 3:
        return []
    check_size(planes[0].imagewidth, planes[0].imagelength)
    imagej = file.imagej_metadata or {}
    if file.series[0].axes != "CYX" and imagej.get("Labels") != ["Red", "Green", "Blue"]:
        return []
    # ImageJ's color tables say which channel is which.
    colors = [int(np.argmax(table[:, -1])) for table in imagej.get("LUTs", ())]
    return [planes[colors.index(color)] for color in range(3)] if sorted(colors) == [0, 1, 2] else planes


def _is_preview(content: bytes, page: TiffPage, photo: Bytes) -> bool:
    longest = max(page.imagewidth, page.imagelength)
    if page.is_reduced or longest <= min(_LARGEST_THUMBNAIL_PX, max(photo.shape) / 2):
        return True
    first, second = (resize(rgb, (_COMPARED_PX, _COMPARED_PX)).astype(int) for rgb in (photo, _rgb(content, page)))
    # Two shots of one eye can look alike at that size, but they are stored at one size.
    if longest == max(photo.shape):
        return np.array_equal(first, second)
    return bool(np.abs(first - second).mean() < _SAME_PICTURE_LEVELS)


def _rgb(content: bytes, page: TiffPage) -> Bytes:
    check_size(page.imagewidth, page.imagelength)
    # Pillow keeps only the top byte of deep color, and OpenCV, which stands in for it, garbles separate planes.
    if page.photometric == PHOTOMETRIC.RGB and page.bitspersample > 8:
        samples = 4 if page.extrasamples[:1] in _ALPHA else 3
        if _tifffile_decodes(page):
            return _upright(np.moveaxis(page.asarray(), page.axes.index("S"), 2)[..., :samples], page)
        if page.planarconfig == PLANARCONFIG.SEPARATE:
            planes = (_one_plane(_from_page(content, page), plane) for plane in range(samples))
            return _upright(np.dstack([_gray_values(plane) for plane in planes]), page)
    content = _from_page(content, page)
    with Image.open(io.BytesIO(content), formats=["TIFF"]) as image:
        return upright_rgb(image, content)


def _tifffile_decodes(page: TiffPage) -> bool:
    """By itself it lacks LZW, JPEG and packed bits."""
    return page.compression in _PLAIN_CODECS and page.predictor <= 2 and page.bitspersample in (8, 16, 32, 64)


def _upright(values: Floats, page: TiffPage) -> Bytes:
    """`values` are red, green, blue and perhaps alpha."""
    image = Image.fromarray(to_bytes(values[..., :3]) * (values[..., 3:] > 0).all(2, keepdims=True))
    image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
    image.info["icc_profile"] = page.tags.valueof("InterColorProfile")
    return upright_rgb(image, b"")


def _gray_values(content: bytes) -> Floats:
    """The first page's, as they are stored."""
    stream = io.BytesIO(content)
    with TiffFile(stream) as file:
        page = file.pages.first
        if _tifffile_decodes(page):
            return page.asarray()
        if "Orientation" in page.tags:
            page.tags["Orientation"].overwrite(1)
    with Image.open(stream, formats=["TIFF"]) as image:
        return np.asarray(image)


def _from_page(content: bytes, page: TiffPage) -> bytes:
    """The file with a header that points to `page`, since other decoders read the first."""
    layout = page.parent.tiff
    start = layout.offsetsize
    return b"".join([content[:start], struct.pack(layout.offsetformat, page.offset), memoryview(content)[2 * start :]])


def _one_plane(content: bytes, plane: int) -> bytes:
    """The file with tags that describe one plane of its first page as a gray picture."""
    stream = io.BytesIO(content)
    with TiffFile(stream) as file:
        page = file.pages.first
        count = len(page.dataoffsets) // page.samplesperpixel
        part, unit = slice(plane * count, (plane + 1) * count), "Tile" if page.is_tiled else "Strip"
        values = {
            f"{unit}Offsets": page.dataoffsets[part],
            f"{unit}ByteCounts": page.databytecounts[part],
            "SamplesPerPixel": 1,
            "BitsPerSample": page.bitspersample,
            "SampleFormat": page.sampleformat,
            "ExtraSamples": (),
            "PhotometricInterpretation": PHOTOMETRIC.MINISBLACK,
            "PlanarConfiguration": PLANARCONFIG.CONTIG,
        }
        for name, value in values.items():
            if name in page.tags:
                page.tags[name].overwrite(value)
    return stream.getvalue()
