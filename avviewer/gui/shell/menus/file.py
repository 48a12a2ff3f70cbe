"""The File menu: photos and studies in, results out."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avviewer.gui.shell.menus.parts import Parts


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add, files, session = partial(parts.actions.add, menu), parts.files, parts.session
    add("open_photos", "Open photos…", "Ctrl+O", "Add photos to the study", files.ask_photos)
    add("open_folder", "Open a folder…", "Ctrl+Shift+O", "Add all photos in and below a folder", files.ask_folder)
    add("sample", "Try the sample photo", "Ctrl+Shift+T", "Practice, in a study of its own", files.open_sample)
    menu.addSeparator()
    add("new_study", "New study…", "Ctrl+N", "Keep a set of photos and readings apart", files.ask_new_study)
    add("open_study", "Open a study…", "Ctrl+Shift+N", "Open a study file", files.ask_study)
    recent = menu.addMenu("Recent studies")
    recent.aboutToShow.connect(lambda: _list_recent(parts, recent))
    add("relocate", "Find moved photos…", "Ctrl+L", "Look in a folder for photos that were moved or renamed",
        parts.on_study(parts.upkeep.find_moved_photos), lambda: session.record)
    add("restore", "Restore a backup…", "Ctrl+Shift+B", "As a new study", parts.upkeep.restore_backup)
    menu.addSeparator()
    add("table", "Attach a table…", "Ctrl+T", "Patient, eye, visit and scale, from CSV or xlsx",
        parts.on_study(parts.upkeep.attach_table), lambda: session.record)
    add("import", "Import label maps…", "Ctrl+I", "Turn other tools' maps into readings", parts.exchange.import_maps)
    add("export", "Export…", "Ctrl+E", "Write the table of results, the label maps and the ground truth",
        parts.on_study(parts.exchange.export), lambda: session.record)
    add("report", "Save the patient's report…", "Ctrl+P", "Both eyes, as a PDF or for a PACS",
        lambda: parts.exchange.save_report(parts.canvas.look), lambda: session.review)
    add("save_map", "Save this photo's label map…", "", "As a PNG in red and blue", parts.exchange.save_map,
        lambda: session.review)
    add("save_picture", "Save a picture of this photo…", "", "With its labels, for a slide or a paper",
        lambda: parts.exchange.save_picture(parts.canvas.look), lambda: session.review)
    menu.addSeparator()
    add("quit", "Quit", "Ctrl+Q", "All work is saved already", parts.window.close)
# fmt: on


def _list_recent(parts: Parts, menu: QMenu) -> None:
    menu.clear()
    for path in parts.files.recent():
        open_it = partial(parts.actions.guarded, partial(parts.files.open_study, path))
        menu.addAction(str(path).replace("&", "&&")).triggered.connect(lambda _=False, run=open_it: run())
    if menu.isEmpty():
        menu.addAction("None yet").setEnabled(False)
