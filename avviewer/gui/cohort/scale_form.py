"""Ask how pixels become micrometers."""

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from avviewer.gui.widgets import dialogs, theme
from avviewer.measure.scale import LEAST_EYES, Scale

_ON_ESTIMATES = (
    "\nIf you do not, type a disc's diameter, such as 1850 µm, for an estimate in the whole study."
    f" The camera's mean disc is far steadier, but needs {LEAST_EYES} eyes from one camera."
)


def ask_scale(parent: QWidget, scale: Scale, photos: int) -> Scale | None:
    exact = QDoubleSpinBox(decimals=4, maximum=1000, suffix=" µm")
    of_camera, own = (QDoubleSpinBox(decimals=0, maximum=5000, singleStep=50, suffix=" µm") for _ in range(2))
    exact.setSpecialValueText("Not known")
    exact.setValue(scale.um_per_px or 0)
    for box, value in ((of_camera, scale.camera_disc_um), (own, scale.disc_um)):
        box.setSpecialValueText("None")
        box.setValue(value or 0)
    fields: dict[str, QWidget] = {
        "One pixel": exact,
        "": theme.plain_label(_ON_ESTIMATES),
        "Each camera's mean disc": of_camera,
        "Each photo's disc": own,
    }
    note = f"If you know the size of a pixel, type it. It holds for {dialogs.selected_photos(photos)}."
    if dialogs.ask_form(parent, "Scale", note, fields):
        return Scale(exact.value() or None, own.value() or None, camera_disc_um=of_camera.value() or None)
    return None
