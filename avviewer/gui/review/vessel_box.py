"""One vessel: how it counts, its profile, and the buttons that steer it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from avviewer.editing.zone.forks import Part
from avviewer.editing.zone.options import Option, options_for
from avviewer.gui.state.attention import Attention
from avviewer.gui.state.session import Session
from avviewer.gui.state.steering import Steering
from avviewer.gui.widgets import theme
from avviewer.gui.widgets.actions import Button
from avviewer.gui.widgets.keys import key_name
from avviewer.measure.calibers.profile import vessel_profile
from avviewer.measure.wording import account

if TYPE_CHECKING:
    from avviewer.gui.review.profile_plot import ProfilePlot

_MOST_OPTIONS = 3
_PARTS = {
    Part.BOTH: "The trunk and the branches each count where they run",
    Part.TRUNK: "The trunk alone counts, and all beyond the fork is left out",
    Part.BRANCHES: "The branches count across the whole zone, and the trunk is left out",
}


class VesselBox(QWidget):
    def __init__(self, session: Session, attention: Attention) -> None:
        super().__init__()
        self._session, self._attention, self._steering = session, attention, Steering(session, attention)
        self._options: list[Option] = []
        self.account = theme.plain_label()
        self.plot: ProfilePlot | None = None  # made when it is first shown, since pyqtgraph is slow to load
        self.options = [Button("Option", compact=True) for _ in range(_MOST_OPTIONS)]
        self.parts = {part: Button(part.capitalize(), compact=True) for part in Part}
        self._fork = QWidget()
        options, parts, layout = QHBoxLayout(), QHBoxLayout(self._fork), QVBoxLayout(self)
        for place, button in enumerate(self.options):
            options.addWidget(button)
            button.clicked.connect(partial(self._choose, place))
        parts.addWidget(theme.plain_label("At its fork", "quiet", wrap=False))
        for part, button in self.parts.items():
            parts.addWidget(button, 1)
            button.setCheckable(True)
            button.setToolTip(f"{_PARTS[part]} ({key_name('Shift+B')})")
            button.clicked.connect(partial(self._measure, part))
        for each in (options, parts, layout):
            each.setContentsMargins(0, 0, 0, 0)
            each.setSpacing(4)
        layout.addWidget(self.account)
        layout.addLayout(options)
        layout.addWidget(self._fork)
        self._layout = layout

    def refresh(self) -> None:
        review, picture, attention = self._session.review, self._session.picture, self._attention
        vessel = None if attention.question else self._steering.vessel
        self.setVisible(bool(review and (vessel or attention.misses_zone)))
        if review is None or self.isHidden():
            return
        missed = (
            f"That vessel does not cross zone {review.calibers.zone}, so it does not count. The Pen (P) extends it."
        )
        self.account.setText(account(vessel) if vessel else missed)
        picked = vessel is not None and vessel is attention.vessel
        profile = vessel_profile(picture.rgb, review.vessels, vessel) if vessel and picked and picture else None
        if profile:
            scale, disc = self._session.scale.on(review.vessels), review.vessels.disc
            (self.plot or self._add_plot()).show_profile(profile, scale.factor(disc), scale.is_estimate(disc))
        if self.plot:
            self.plot.setVisible(profile is not None)
        self._options = options_for(vessel) if vessel and self._session.editable else []
        for place, button in enumerate(self.options):
            button.setVisible(place < len(self._options))
        for button, option in zip(self.options, self._options, strict=False):
            button.setText(option.text)
        fork = self._steering.fork if picked else None
        self._fork.setVisible(fork is not None)
        self._fork.setEnabled(self._session.editable)
        for part, button in self.parts.items():
            button.setChecked(fork is not None and fork.measured is part)

    def _add_plot(self) -> "ProfilePlot":
        from avviewer.gui.review.profile_plot import ProfilePlot  # noqa: PLC0415

        self.plot = ProfilePlot()
        self.plot.edited.connect(self._session.apply)
        self._layout.insertWidget(1, self.plot)
        return self.plot

    def _choose(self, place: int) -> None:
        edit = self._options[place].edit
        if vessel := self._steering.vessel:
            self._attention.pick(vessel, zoom=False)
        self._session.apply(edit)

    def _measure(self, part: Part) -> None:
        self._steering.measure_part(part)
        self.refresh()
