"""The Model menu: learning from corrections, and choosing a model."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avviewer.gui.shell.menus.parts import Parts

_METHODS = {"network": "The network", "matched-filter": "Matched filter", "lbp-mlp": "LBP and perceptron"}


# fmt: off
def fill(menu: QMenu, parts: Parts) -> None:
    add, session = partial(parts.actions.add, menu), parts.session

    def uses(method: str) -> bool:
        return session.catalog is not None and session.catalog.proposer.method == method

    models = parts.models
    add("learn", "Learn from my corrections", "Ctrl+R Ctrl+Shift+R", "It takes a few minutes, while you work",
        parts.on_study(models.learner.learn), lambda: models.learner.idle)
    add("models", "Learning and models…", "F9", "Where you stand, each model's verdict, and switching back",
        parts.on_study(models.show_history), lambda: session.catalog)
    add("learning_settings", "Learning settings…", "Ctrl+Alt+R", "Whether it learns by itself, and for how long",
        parts.on_study(models.edit_settings), lambda: session.catalog)
    menu.addSeparator()
    add("import_model", "Import a model…", "Shift+F9", "Try a model file from another study",
        parts.on_study(models.import_model), lambda: models.learner.idle)
    add = partial(parts.actions.add, menu.addMenu("For research: find vessels with"))
    for number, (method, text) in enumerate(_METHODS.items(), 1):
        add(method, text, f"Ctrl+Alt+{number}", "For the photos that have no reading yet",
            parts.on_study(partial(models.use_method, method=method)),
            lambda: session.catalog and not session.catalog.rules.in_round, partial(uses, method), "method")
# fmt: on
