"""Which model a study uses, and the models that it has had."""

from datetime import UTC, datetime

from avviewer.analysis.model import Model, earlier_shipped_model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.study.models import RELEASE, ModelRecord
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError


def history(study: Study) -> list[ModelRecord]:
    """The newest first, and the shipped model last."""
    shipped = ModelRecord(shipped_model().name, "Shipped with AV Viewer")
    return [*(record for record in study.models.all() if record.name != shipped.name), shipped]


def title_of(record: ModelRecord) -> str:
    """What the window calls it. Tables know it by its `name`."""
    if not record.number:
        return "Shipped model"
    made = made_when(record)
    kind = {"": "Imported model", RELEASE: "Earlier shipped model"}.get(record.parent, "Your model")
    return f"{kind} of {made.day} {made:%b %Y, %H:%M}"


def titles(study: Study) -> dict[str, str]:
    """By the models' names."""
    return {record.name: title_of(record) for record in history(study)}


def made_when(record: ModelRecord) -> datetime:
    return datetime.fromisoformat(record.made_at).replace(tzinfo=UTC).astimezone()


def keep_shipped_model(study: Study) -> None:
    """So that the study still has it once AV Viewer ships another."""
    if study.models.content(name := shipped_model().name) is None:
        study.models.add(ModelRecord(name, "Shipped with an earlier AV Viewer", RELEASE), shipped_model().to_bytes())


def stored_model(study: Study, name: str) -> Model:
    if name == shipped_model().name:
        return shipped_model()
    if (content := study.models.content(name)) is None:
        if name == earlier_shipped_model().name:
            return earlier_shipped_model()
        raise UserError(f"Model {name} is no longer in {study.path.name}.")
    return Model.from_bytes(content, f"Model {name} in {study.path.name}")


def chosen_name(study: Study) -> str:
    return study.settings.model or shipped_model().name


def model_in_use(study: Study) -> Model:
    """The shipped model stands in for a chosen one that cannot be used. Tell the user `model_problem`."""
    try:
        return stored_model(study, chosen_name(study))
    except UserError:
        return shipped_model()


def proposer_in_use(study: Study) -> Proposer:
    """Outside a grading round."""
    return Proposer(model_in_use(study), study.settings.method)


def model_problem(study: Study) -> str:
    """Why the chosen model is not the one in use. Empty if it is."""
    try:
        stored_model(study, chosen_name(study))
    except UserError as error:
        return f"{error} Meanwhile the shipped model makes the proposals. No reading is affected."
    return ""


def use_model(study: Study, name: str) -> None:
    with study.database.transaction():
        study.models.let_pass(name)
        study.settings.model = "" if name == shipped_model().name else name


def adopt_model(study: Study, model: Model, origin: str) -> None:
    """Add a model from elsewhere to the history, and put it in use."""
    with study.database.transaction():
        if model.name != shipped_model().name:
            study.models.add(ModelRecord(model.name, origin), model.to_bytes())
        use_model(study, model.name)
