import re
from pathlib import Path

import avviewer.gui


def test_no_object_emits_the_signal_of_another():
    sources = Path(avviewer.gui.__file__).parent.rglob("*.py")
    emitters = {owner for path in sources for owner in re.findall(r"([\w.]+)\.\w+\.emit\b", path.read_text("utf-8"))}
    assert emitters == {"self"}
