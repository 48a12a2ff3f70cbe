"""One photo, saved in the many ways that cameras and their programs save it."""

import io
import struct
import zlib

import cv2
import numpy as np
import pydicom
import tifffile
from PIL import Image, ImageCms
from pydicom import uid
from pydicom.encaps import encapsulate


def saved(image, kind, **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def deep(rgb, suffix, top):
    options = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == ".jp2" else []
    return cv2.imencode(suffix, np.rint(rgb[..., ::-1] * (top / 255)).astype(np.uint16), options)[1].tobytes()


def with_alpha(rgb):
    """The surround is transparent, over white."""
    lit = rgb.any(2, keepdims=True)
    return np.dstack([np.where(lit, rgb, 255), lit * 255]).astype(np.uint8)


def swapping_profile():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    return profile.replace("sRGB".encode("utf-16-be"), "odd ".encode("utf-16-be"))


def with_swapped_profile(rgb):
    """Red and blue are swapped in the pixels, and back again by the profile."""
    profile = swapping_profile()
    return saved(np.ascontiguousarray(rgb[..., ::-1]), "JPEG", quality=98, subsampling=0, icc_profile=profile)


def turned(rgb, orientation):
    """The pixels that are upright under this EXIF orientation, and that EXIF."""
    stored = [rgb, rgb[:, ::-1], rgb[::-1, ::-1], rgb[::-1], rgb.swapaxes(0, 1), np.rot90(rgb)]
    stored += [rgb[::-1, ::-1].swapaxes(0, 1), np.rot90(rgb, -1)]
    (exif := Image.Exif())[0x0112] = orientation
    return np.ascontiguousarray(stored[orientation - 1]), exif


def deep_png_with_exif(rgb, exif):
    content, chunk = deep(rgb, ".png", 65535), b"eXIf" + exif.tobytes()[6:]
    return (
        content[:33] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:]
    )


def dicom(pixels, photometric="RGB", syntax=uid.ExplicitVRLittleEndian, frame=None, **tags):
    data = pydicom.Dataset()
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.SOPClassUID, data.SOPInstanceUID = uid.OphthalmicPhotography8BitImageStorage, "1.2.3"
    data.set_pixel_data(pixels, photometric, tags.pop("BitsStored", 8), generate_instance_uid=False)
    data.file_meta.TransferSyntaxUID = syntax
    if frame:
        data.PixelData = encapsulate([frame])
        data["PixelData"].is_undefined_length = True
    facts = {"PatientName": "Secretson^Ada", "PatientBirthDate": "19510203", "PatientID": "P-7", "ImageLaterality": "L"}
    for name, value in (facts | tags).items():
        setattr(data, name, value)
    data.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def lossless_jpeg(rgb):
    """JPEG process 14 with the first predictor, in which each size of difference has a 4-bit code."""
    height, width, _ = rgb.shape
    values, predicted = rgb.astype(int), np.full(rgb.shape, 128)
    predicted[:, 1:], predicted[1:, 0] = values[:, :-1], values[:-1, 0]

    def coded(step):
        size = abs(step).bit_length()
        return f"{size:04b}" + (f"{step if step > 0 else step + 2**size - 1:0{size}b}" if size else "")

    codes = {step: coded(step) for step in range(-255, 256)}
    bits = "".join(map(codes.get, (values - predicted).ravel().tolist()))
    bits += "1" * (-len(bits) % 8)
    scan = int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")
    parts = {
        b"\xff\xc3": struct.pack(">BHHB", 8, height, width, 3) + b"R\x11\0G\x11\0B\x11\0",
        b"\xff\xc4": bytes([0, 0, 0, 0, 9, *[0] * 12, *range(9)]),
        b"\xff\xda": b"\x03R\0G\0B\0\x01\0\0",
    }
    return (
        b"\xff\xd8"
        + b"".join(mark + struct.pack(">H", len(body) + 2) + body for mark, body in parts.items())
        + scan
        + b"\xff\xd9"
    )


def ybr(rgb):
    return np.asarray(Image.fromarray(rgb).convert("YCbCr"))


def tiff(*pages, **file_options):
    """Each page is pixels and tifffile's options for them."""
    with tifffile.TiffWriter(buffer := io.BytesIO(), **file_options) as file:
        for pixels, options in pages:
            file.write(pixels, **options)
    return buffer.getvalue()


def planes(rgb):
    return np.ascontiguousarray(rgb.transpose(2, 0, 1))


def planar(values, **options):
    return tiff((planes(values), {"photometric": "rgb", "planarconfig": "separate", **options}))


def planar_lzw(values):
    """tifffile cannot write LZW by itself, so each plane's strip is taken from a gray file of Pillow's."""
    strips = []
    for plane in planes(values):
        gray = saved(plane, "TIFF", compression="tiff_lzw", strip_size=2**30)
        tags = Image.open(io.BytesIO(gray)).tag_v2
        strips.append(gray[tags[273][0] :][: tags[279][0]])
    layout = {"shape": planes(values).shape, "dtype": values.dtype, "rowsperstrip": len(values), "compression": "zlib"}
    buffer = io.BytesIO(tiff((iter(strips), {"photometric": "rgb", "planarconfig": "separate", **layout})))
    with tifffile.TiffFile(buffer) as file:
        file.pages.first.tags["Compression"].overwrite(tifffile.COMPRESSION.LZW)
    return buffer.getvalue()


def composite(rgb, order=(0, 1, 2)):
    """As ImageJ saves it: a page for each channel, with a color table that names its color."""
    tables = [np.outer(np.arange(3) == color, np.arange(256)).astype(np.uint8) for color in order]
    return tiff((planes(rgb)[list(order)], {"metadata": {"axes": "CYX", "LUTs": tables}}), imagej=True)


def shrunk(rgb, share):
    return cv2.resize(rgb, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)


def without_jfif(jpeg):
    return jpeg[:2] + jpeg[4 + int.from_bytes(jpeg[4:6]) :]


def jpeg_dicom(rgb, stream, photometric, **tags):
    return dicom(rgb, "RGB", uid.JPEGBaseline8Bit, stream, PhotometricInterpretation=photometric, **tags)


def fine_jpeg(image, subsampling=0, **options):
    return saved(image, "JPEG", quality=98, subsampling=subsampling, **options)


EXACT = {
    "imagej.tif": composite,
    "imagej-gbr16.tif": lambda rgb: composite(rgb.astype(np.uint16) * 257, (1, 2, 0)),
    "ome.tif": lambda rgb: tiff((planes(rgb), {"photometric": "minisblack", "metadata": {"axes": "CYX"}}), ome=True),
    "planar8.tif": planar,
    "planar16.tif": lambda rgb: planar(rgb.astype(np.uint16) * 257),
    "planar12-tiled.tif": lambda rgb: planar(rgb.astype(np.uint16) * 16, tile=(64, 64), compression="zlib"),
    "planar12-lzw.tif": lambda rgb: planar_lzw(rgb.astype(np.uint16) * 16),
    "float.tif": lambda rgb: tiff((rgb.astype(np.float32) / 255, {"photometric": "rgb"})),
    "packbits.tif": lambda rgb: saved(rgb, "TIFF", compression="packbits"),
    "preview-first.tif": lambda rgb: tiff((shrunk(rgb, 0.3), {"subfiletype": 1}), (rgb, {})),
    "preview-first-big16.tif": lambda rgb: tiff(
        (shrunk(rgb, 0.3), {}), (rgb.astype(np.uint16) * 257, {}), bigtiff=True, byteorder=">"
    ),
    "preview-above.tif": lambda rgb: tiff((shrunk(rgb, 0.3), {"subfiletype": 1, "subifds": 1}), (rgb, {})),
    "large-preview-lzw.tif": lambda rgb: saved(
        shrunk(rgb, 0.7), "TIFF", compression="tiff_lzw", save_all=True, append_images=[Image.fromarray(rgb)]
    ),
    "lossless-tagged-planar.dcm": lambda rgb: dicom(
        rgb, "RGB", uid.JPEGLosslessSV1, lossless_jpeg(rgb), PlanarConfiguration=1
    ),
    "j2k-tagged-planar.dcm": lambda rgb: dicom(
        rgb, "RGB", uid.JPEG2000Lossless, saved(rgb, "JPEG2000", no_jp2=True), PlanarConfiguration=1
    ),
    "alpha.png": lambda rgb: saved(with_alpha(rgb), "PNG"),
    "16.png": lambda rgb: deep(rgb, ".png", 65535),
    "12.png": lambda rgb: deep(rgb, ".png", 4095),
    "lzw.tif": lambda rgb: saved(rgb, "TIFF", compression="tiff_lzw"),
    "16.tif": lambda rgb: deep(rgb, ".tif", 65535),
    "12.TIFF": lambda rgb: deep(rgb, ".tif", 4095),
    "12.jp2": lambda rgb: deep(rgb, ".jp2", 4095),
    "a.bmp": lambda rgb: saved(rgb, "BMP"),
    "a.ppm": lambda rgb: saved(rgb, "PPM"),
    "16.ppm": lambda rgb: deep(rgb, ".ppm", 65535),
    "a.webp": lambda rgb: saved(rgb, "WEBP", lossless=True),
    "a.jp2": lambda rgb: saved(rgb, "JPEG2000"),
    "7.IMA": dicom,
    "IM0001": lambda rgb: dicom(rgb, syntax=uid.ImplicitVRLittleEndian),
    "1.2.840.77": lambda rgb: dicom(rgb, PlanarConfiguration=1, PixelData=rgb.transpose(2, 0, 1).tobytes()),
    "lossless.dcm": lambda rgb: dicom(rgb, "RGB", uid.JPEGLosslessSV1, lossless_jpeg(rgb)),
    "j2k.dcm": lambda rgb: dicom(rgb, "RGB", uid.JPEG2000Lossless, saved(rgb, "JPEG2000", no_jp2=True)),
}
LOSSY = {
    "progressive.JPG": lambda rgb: saved(rgb, "JPEG", quality=98, subsampling=0, progressive=True),
    "cmyk.jpeg": lambda rgb: saved(Image.fromarray(rgb).convert("CMYK"), "JPEG", quality=98),
    "profile.jpg": with_swapped_profile,
    "ybr.dcm": lambda rgb: dicom(ybr(rgb), "YBR_FULL"),
    "baseline.dcm": lambda rgb: dicom(
        rgb,
        "RGB",
        uid.JPEGBaseline8Bit,
        saved(rgb, "JPEG", quality=98, subsampling=1),
        PhotometricInterpretation="YBR_FULL_422",
    ),
}
# These come within JPEG's noise of the photo, like the others, so their pixels alone are compared.
NEARLY_EXACT = {
    "jpeg.tif": lambda rgb: saved(rgb, "TIFF", compression="jpeg", quality=98),
    "profile.dcm": lambda rgb: dicom(np.ascontiguousarray(rgb[..., ::-1]), ICCProfile=swapping_profile()),
    "tagged-planar.dcm": lambda rgb: jpeg_dicom(rgb, fine_jpeg(rgb, 1), "YBR_FULL_422", PlanarConfiguration=1),
    "tagged-smaller.dcm": lambda rgb: jpeg_dicom(rgb[:-8], fine_jpeg(rgb, 1), "YBR_FULL_422"),
    "jfif-tagged-rgb.dcm": lambda rgb: jpeg_dicom(rgb, fine_jpeg(rgb), "RGB"),
    "422-tagged-rgb.dcm": lambda rgb: jpeg_dicom(rgb, without_jfif(fine_jpeg(rgb, 1)), "RGB"),
    "444-tagged-rgb.dcm": lambda rgb: jpeg_dicom(rgb, without_jfif(fine_jpeg(rgb)), "RGB"),
    "rgb-tagged-ybr.dcm": lambda rgb: jpeg_dicom(rgb, fine_jpeg(rgb, keep_rgb=True), "YBR_FULL_422"),
    "unmarked-rgb.dcm": lambda rgb: jpeg_dicom(rgb, without_jfif(fine_jpeg(Image.fromarray(rgb, "YCbCr"))), "RGB"),
    "preview.jpg": lambda rgb: saved(
        rgb, "MPO", quality=98, subsampling=0, save_all=True, append_images=[Image.fromarray(shrunk(rgb, 0.3))]
    ),
}
SEVERAL = {
    "pages.tif": lambda rgb: tiff((np.stack([rgb, rgb[:, ::-1]]), {"photometric": "rgb"})),
    "two-sizes.tif": lambda rgb: tiff((rgb, {}), (shrunk(rgb[:, ::-1], 0.7), {})),
    "gray-pages.tif": lambda rgb: tiff((planes(rgb), {"photometric": "minisblack"})),
    "frames.png": lambda rgb: saved(rgb, "PNG", save_all=True, append_images=[Image.fromarray(rgb[:, ::-1])]),
    "stereo.jpg": lambda rgb: saved(rgb, "MPO", save_all=True, append_images=[Image.fromarray(rgb[:, ::-1])]),
}
RED_FREE = {
    "gray.png": lambda green: saved(green, "PNG"),
    "gray12.tif": lambda green: saved(green.astype(np.uint16) * 16, "TIFF"),
    "green.png": lambda green: saved(np.dstack([0 * green, green, 0 * green]), "PNG"),
    "mono2.dcm": lambda green: dicom(green, "MONOCHROME2"),
    "mono1.dcm": lambda green: dicom(4095 - green.astype(np.uint16) * 16, "MONOCHROME1", BitsStored=12),
}
