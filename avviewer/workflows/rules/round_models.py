"""Which model proposes each photo during a round: the same for all graders, and none that has learned the patient."""

from dataclasses import dataclass
from typing import NamedTuple

from avviewer.analysis.model import shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.study.facts import Fact
from avviewer.study.models import ModelRecord
from avviewer.study.photos import PhotoId
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.vessels.vessel_map import VesselMap
from avviewer.workflows.rules.grading import study_rules
from avviewer.workflows.rules.models import keep_shipped_model, stored_model

# The name of the model whose proposal a grader has begun with, or has been sent. All other graders get it too.
_FROZEN = Fact("model of the round", "", local=True)


@dataclass(frozen=True)
class RoundProposer(Proposer):
    """Its model proposes most photos. `proposer_for` gives each photo's own."""

    @property
    def maker(self) -> str:
        return f"{super().maker} in a round"


class RoundModel(NamedTuple):
    """A model that a round could use."""

    record: ModelRecord
    photos: int  # those that it would propose
    on_record: bool  # whether the study knows all that it has learned from


def round_proposer(study: Study) -> Proposer:
    name, shipped = study_rules(study).model, shipped_model()
    if not name and set(study.photo_facts.all(_FROZEN).values()) <= {shipped.name}:
        return Proposer(shipped, study.settings.method)
    try:
        model = stored_model(study, name or shipped.name)
    except UserError:
        model = shipped  # the study opens, and each photo that needs the model says what is wrong
    proposer = RoundProposer(model, study.settings.method)
    drop_outdated_proposals(study, proposer)
    return proposer


def proposer_for(study: Study, photo: PhotoId, proposer: Proposer) -> Proposer:
    if not isinstance(proposer, RoundProposer):
        return proposer
    name = photo_models(study).get(photo, proposer.model.name)
    return proposer if name == proposer.model.name else Proposer(stored_model(study, name), proposer.method)


def photo_models(study: Study) -> dict[PhotoId, str]:
    """The name of each photo's model in the present round."""
    shipped = shipped_model().name
    name, frozen = study_rules(study).model or shipped, study.photo_facts.all(_FROZEN)
    fresh = _fresh_photos(study, name)
    if not study.models.training_on_record(name):
        vouched_for, _, last_photo = study.settings.vouched_model.partition(" ")
        fresh = {photo for photo in fresh if vouched_for == name and photo <= int(last_photo)}
    return {photo: frozen.get(photo, name if photo in fresh else shipped) for photo in study.photos.ids()}


def candidates(study: Study) -> list[RoundModel]:
    """The study's own and imported models, the newest first."""
    frozen = list(study.photo_facts.all(_FROZEN).values())
    return [
        RoundModel(
            record,
            len(_fresh_photos(study, record.name)) + frozen.count(record.name),
            study.models.training_on_record(record.name),
        )
        for record in study.models.all()
        if record.passed and record.name != shipped_model().name
    ]


def vouch_for_model(study: Study, name: str) -> None:
    """Take the user's word that it has learned from none of the present photos' patients. Later ones need it anew."""
    study.settings.vouched_model = f"{name} {max(study.photos.ids(), default=0)}"


def freeze_proposal(study: Study, photo: PhotoId, proposal: VesselMap) -> None:
    """A grader begins with it. The shipped model needs no record: it proposes every other photo that has a reading."""
    name = proposal.model.rpartition(" ")[2]
    if name and name == study_rules(study).model and not study.photo_facts.get(photo, _FROZEN):
        study.photo_facts.set(photo, _FROZEN, name)


def carry_models(study: Study, packet: Study, copies: dict[PhotoId, PhotoId]) -> None:
    """Freeze the models of these photos, in the study and for their copies. Only a model's numbers travel."""
    names = photo_models(study)
    used = {names[photo] for photo in copies if photo in names}
    for name in sorted(used | {study_rules(packet).model} - {""}):
        packet.models.add(ModelRecord(name, "Came with the packet"), stored_model(study, name).to_bytes())
    with study.database.transaction(), packet.database.transaction():
        if shipped_model().name in used:
            keep_shipped_model(study)
        for photo in copies.keys() & names.keys():
            study.photo_facts.set(photo, _FROZEN, names[photo])
            packet.photo_facts.set(copies[photo], _FROZEN, names[photo])


def drop_outdated_proposals(study: Study, proposer: Proposer) -> None:
    """Call this when photos may have got other patients, and with them other models."""
    if not isinstance(proposer, RoundProposer):
        return
    before = study.settings.other_models
    now = {photo: name for photo, name in photo_models(study).items() if name != proposer.model.name}
    if now != before:
        with study.database.transaction():
            study.photos.drop_proposals({photo for photo, _ in now.items() ^ before.items()}, proposer.maker)
            study.settings.other_models = now


def _fresh_photos(study: Study, name: str) -> set[PhotoId]:
    """Those that nobody has begun or been sent, of patients that the model is not known to have learned from."""
    taken = study.readings.photos() | study.photo_facts.all(_FROZEN).keys()
    return set(study.photos.ids()) - taken - study.models.familiar_photos(name)
