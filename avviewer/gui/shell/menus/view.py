"""The View menu: how the photo and its map are shown."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avviewer.drawing.look import Style, View
from avviewer.gui.shell.menus.parts import Parts

_FIRST_VIEWS = (View.ORIGINAL, View.GREEN)


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add, canvas = partial(parts.actions.add, menu), parts.canvas

    def in_view() -> bool:
        """On the start page, a stray key would change the look unseen."""
        return parts.session.key is not None

    def choice(setting: str, value: View | Style, key: str, tip: str, within: QMenu = menu) -> None:
        parts.actions.add(within, f"{setting}_{value.name.lower()}", value, key, tip,
            partial(canvas.change_look, **{setting: value}), in_view,
            checked=lambda: getattr(canvas.look, setting) is value, group=setting)

    def switch(setting: str, text: str, key: str, tip: str) -> None:
        add(setting, text, key, tip, lambda: canvas.change_look(**{setting: not getattr(canvas.look, setting)}),
            in_view, checked=lambda: getattr(canvas.look, setting))

    for view in _FIRST_VIEWS:
        choice("view", view, view.key, f"Show the photo as: {view.lower()}")
    add("view_even", View.EVEN, View.EVEN.key, "See into dark parts. Press the key again to go back",
        canvas.toggle_even_lighting, in_view, checked=lambda: canvas.look.view.even, group="view")
    more = menu.addMenu("More views")
    for view in (each for each in View if each not in (*_FIRST_VIEWS, View.EVEN)):
        choice("view", view, view.key, f"Show the photo as: {view.lower()}", more)
    menu.addSeparator()
    for style in Style:
        choice("style", style, style.key, f"Draw the labels as: {style.lower()}")
    menu.addSeparator()
    switch("color_blind", "Color-blind-safe colors", "Ctrl+B", "Yellow arteries and blue veins")
    switch("measures", "Disc, fovea, zone and cross-sections", "Z", "Show what the AVR rests on")
    add("suggestions", "Faint vessels that the map lacks", "Shift+Y", "Dotted. A click with the Pen adds one",
        canvas.toggle_suggestions, in_view, checked=lambda: canvas.shows_suggestions)
    switch("side_by_side", "The plain photo beside it", "Shift+S", "Both zoom and pan together")
    switch("coverage", "Veil what I have not seen up close", "Shift+C", "Zoom in and pan to lift the veil")
    switch("hidden", "Hide the overlay (or hold Space)", "H", "See the bare photo")
    menu.addSeparator()
    add("zoom_in", "Zoom in", "+ =", "Or turn the wheel", lambda: canvas.zoom(1.4)).setAutoRepeat(True)
    add("zoom_out", "Zoom out", "-", "Or turn the wheel", lambda: canvas.zoom(1 / 1.4)).setAutoRepeat(True)
    add("fit", "Fit", "0", "Show the whole photo. Drag with the right button to pan", canvas.fit)
    add("survey", "Zoom to the zone", "Shift+Z", "Check all cross-sections at a glance", parts.attention.survey,
        lambda: parts.session.review and parts.session.review.vessels.disc)
# fmt: on
