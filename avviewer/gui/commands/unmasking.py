"""The question that stands between a grader and what a round hides."""

from PySide6.QtWidgets import QWidget

from avviewer.gui.widgets import dialogs
from avviewer.study.study import Study
from avviewer.workflows.rules.masking import hides_anything, refuse_in_masked_packet, set_coordinating


def may_see_all(parent: QWidget, study: Study) -> bool:
    """Ask before a command that shows or writes what the round hides."""
    refuse_in_masked_packet(study)
    return not hides_anything(study) or ask_to_unmask(parent, study)


def ask_to_unmask(parent: QWidget, study: Study) -> bool:
    details = (
        "This shows what the round hides on the photos that you have yet to finish, such as the others' readings."
        " Go on only if you will grade no more in this round."
    )
    if coordinating := dialogs.confirm(parent, "Are you done grading?", details, "Show me everything"):
        set_coordinating(study, True)
    return coordinating
