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
    add("retrain", "Retrain", "Ctrl+R", "Refit the ensemble to your readings, in seconds",
        parts.on_study(models.retrain), lambda: models.idle)
    add("adapt", "Adapt to this camera…", "Ctrl+Shift+R", "Fine-tune the network on your readings, in minutes",
        parts.on_study(models.adapt), lambda: models.idle)
    add("retraining", "Retraining settings…", "Ctrl+Alt+R", "The kind of ensemble, and retraining by itself",
        parts.on_study(models.edit_settings), lambda: session.catalog)
    menu.addSeparator()
    add("models", "Models…", "F9", "Verdicts, preview, export, and switching back",
        parts.on_study(lambda catalog: models.show_history(catalog, parts.canvas.look)), lambda: session.catalog)
    add("import_model", "Import a model…", "Shift+F9", "Use a model file from another study",
        parts.on_study(models.import_model), lambda: models.idle)
    menu.addSection("Find vessels with")
    for number, (method, text) in enumerate(_METHODS.items(), 1):
        add(method, text, f"Ctrl+Alt+{number}", "For the photos that have no reading yet",
            parts.on_study(partial(models.use_method, method=method)),
            lambda: session.catalog and not session.catalog.rules.in_round, partial(uses, method), "method")
# fmt: on
