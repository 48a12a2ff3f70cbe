"""What each command does with its arguments. Each returns the exit status."""

import math
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from avviewer.analysis.model import Model, check_model_destination, read_model, shipped_model
from avviewer.analysis.propose import Proposer
from avviewer.classify.kinds import Kind
from avviewer.cli.progress_bar import progress_bar
from avviewer.drawing.look import Look
from avviewer.formats.data_set import open_data_set
from avviewer.formats.labelme import is_labelme
from avviewer.formats.map_files import folder_of_maps
from avviewer.formats.report_folder import report_folder
from avviewer.jobs.workers import usable_cores, use_one_thread
from avviewer.measure.calibers.zone import Zone
from avviewer.measure.scale import Scale
from avviewer.network.training.process import NO_TORCH, has_torch
from avviewer.photo.find import find_photos
from avviewer.reports.columns import COLUMNS_FILE
from avviewer.study.readings import FIRST
from avviewer.study.settings import LEARNING_MINUTES
from avviewer.study.study import Study
from avviewer.vessels.errors import UserError
from avviewer.workflows.cohort import batch
from avviewer.workflows.cohort.task import with_advice
from avviewer.workflows.exchange.export import Contents, export_study
from avviewer.workflows.exchange.importing import import_items
from avviewer.workflows.learning.candidate import Plan, learn
from avviewer.workflows.learning.learn import learn_in_study
from avviewer.workflows.learning.sources import FROM_A_FILE, Material, data_set_material, study_material
from avviewer.workflows.review.follow_up import FollowUp
from avviewer.workflows.review.worklist import entries, refuse_to_overwrite_photo, study_proposer
from avviewer.workflows.rules.grading import study_rules
from avviewer.workflows.rules.masking import Masking, refuse_in_masked_packet
from avviewer.workflows.rules.models import model_problem, proposer_in_use
from avviewer.workflows.team.agreement import measure_agreement
from avviewer.workflows.team.agreement_report import AGREEMENT_FILES, agreement_page, write_agreement, write_columns

_MOST_DEFAULT_JOBS = 32  # each takes about 0.3 GB


def _analyze(given: Namespace) -> int:
    if missing := [path for path in given.paths if not os.path.lexists(path)]:
        raise UserError(f"There is no file or folder named {missing[0]}.")
    if (given.palette or given.overrule) and not given.labels:
        raise UserError("--classes, --palette and --overrule are for the maps given with --labels.")
    photos = _without_maps(find_photos(given.paths), given.paths, [given.out / "labels", _pictured(given.labels)])
    if not photos:
        raise UserError(f"There are no photos in {', '.join(map(str, given.paths))}.")
    options = batch.Options(
        given.out,
        Proposer(_model(given), given.method),
        given.labels,
        given.palette,
        given.discs,
        Zone(given.zone),
        Scale(given.um_per_px, given.disc_um),
        given.cluster,
        given.paths,
        given.overrule,
        given.patients,
        given.overlays,
        given.camera_disc_um,
    )
    jobs = math.ceil(given.jobs or _cores())
    with progress_bar("Analyzing") as progress:
        tally = batch.analyze(photos, options, jobs, progress)
    reused = f" {tally.reused} were done already." if tally.reused else ""
    print(f"Wrote {given.out / 'results.csv'}: {tally.measured} of {len(photos)} photos have an AVR.{reused}")
    _tell(tally.notes)
    return _report(tally.problems)


def _pictured(labels: Path | None) -> Path | None:
    """The folder of the maps, unless they are no pictures: LabelMe saves its shapes among the photos."""
    if labels is None or any(map(is_labelme, labels.rglob("*.json"))):
        return None
    return folder_of_maps(labels)


def _without_maps(found: list[Path], named: list[Path], folders: list[Path | None]) -> list[Path]:
    """Label maps inside a searched folder, as from an earlier run, are not photos."""
    maps = {_real(folder) for folder in folders if folder}
    if maps & {_real(path) if path.is_dir() else _real(path).parent for path in named}:
        raise UserError("The photos lie in the folder for label maps, which would replace them. Choose another.")
    return [photo for photo in found if maps.isdisjoint(_real(photo).parents)]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it bears a link that leads to itself


def _import(given: Namespace) -> int:
    data_set = open_data_set(given.data_set, given.labels, given.palette)
    items = [replace(item, overrule=given.overrule, proposed=given.proposals) for item in data_set.items]
    with Study(given.into, create=True) as study, progress_bar("Importing") as progress:
        outcome = import_items(study, items, given.grader or study.grader, progress)
    print(outcome.sentence)
    _tell(data_set.notes + outcome.notes)
    return _report(with_advice(error) for _, error in outcome.failures)


def _train(given: Namespace) -> int:
    check_model_destination(given.out)
    if given.minutes and not given.adapt_network:
        raise UserError("--minutes is the time for --adapt-network.")
    if given.model and not given.source.is_dir():
        raise UserError("A study's training begins from its own model in use. Leave out --model.")
    if (given.palette or given.overrule) and not given.source.is_dir():
        raise UserError("--classes, --palette and --overrule are for the maps of a data set.")
    if given.adapt_network and not has_torch():
        raise UserError(NO_TORCH)
    given.out.parent.mkdir(parents=True, exist_ok=True)
    use_one_thread()
    plan = Plan(minutes=(given.minutes or LEARNING_MINUTES) if given.adapt_network else 0, threads=_cores())
    if given.source.is_dir():
        data_set = open_data_set(given.source, palette=given.palette)
        _tell(data_set.notes)
        items = [replace(item, overrule=given.overrule) for item in data_set.items]
        material = replace(data_set_material(items), caveat=FROM_A_FILE if given.model else "")
        _check_labels(material, given.source, Masking())
        with progress_bar("Training") as progress:
            plan = replace(plan, kind=Kind(given.ensemble or plan.kind))
            outcome = learn(material, Proposer(_model(given)), plan, progress)
        problems = list(outcome.skipped.values())
    else:
        with Study(given.source) as study, progress_bar("Training") as progress:
            refuse_in_masked_packet(study)
            # Whoever runs a command on the whole study coordinates it, but a masked round holds for them too.
            rules = study_rules(study)
            masking = Masking.of(study) if rules.coded or rules.unassisted else Masking()
            _check_labels(study_material(study, proposer_in_use(study)), given.source, masking)
            plan = replace(plan, kind=Kind(given.ensemble or study.settings.ensemble))
            outcome = learn_in_study(study, plan, progress)
            problems = list(filter(None, [model_problem(study)])) + masking.findings(outcome.skipped)
    print(outcome.sentence, outcome.write(given.out), sep="\n")
    return _report(problems)


def _check_labels(material: Material, source: Path, masking: Masking) -> None:
    if not material.sources:
        raise UserError(" ".join([f"{source} holds no labels to learn from.", *masking.findings(material.skipped)[:3]]))


@contextmanager
def _study(path: Path) -> Iterator[Study]:
    with Study(path) as study:
        _tell(filter(None, [model_problem(study)]))
        yield study


def _model(given: Namespace) -> Model:
    return read_model(given.model) if given.model else shipped_model()


def _cores() -> int:
    return min(usable_cores(), _MOST_DEFAULT_JOBS)


def _export(given: Namespace) -> int:
    with _study(given.study) as study, progress_bar("Exporting") as progress:
        contents = Contents(given.tables_only, given.workbook, tuple(given.columns), given.nnunet)
        outcome = export_study(study, given.out, progress, given.palette, given.keep_names, contents)
    print(outcome.sentence)
    return _report(outcome.problems)


def _patient_report(given: Namespace) -> int:
    from avviewer.gui.exchange.report import SUFFIXES, without_window, write_report  # noqa: PLC0415 - this imports Qt

    if given.out.suffix.lower() not in SUFFIXES:
        raise UserError("The name after --out has to end in .pdf or .dcm.")
    with _study(given.study) as study:
        proposer = study_proposer(study)
        own = [
            each for each in entries(study, proposer.maker) if each.key.round == FIRST and each.patient == given.patient
        ]
        if not (own and given.patient):
            hidden = " A round with repeats hides the patients." if study_rules(study).coded else ""
            raise UserError(f"{given.study.name} has no photo of the patient {given.patient}.{hidden}")
        refuse_to_overwrite_photo(study, given.out)
        given.out.parent.mkdir(parents=True, exist_ok=True)
        _application = without_window()
        write_report(given.out, study, FollowUp(study, proposer, own), None, Look())
    print(f"Wrote {given.out}.")
    return 0


def _agreement(given: Namespace) -> int:
    with _study(given.study) as study, report_folder(given.out, AGREEMENT_FILES) as draft:
        with progress_bar("Comparing") as progress:
            agreement = measure_agreement(study, progress)
        write_agreement(agreement, agreement_page(agreement), draft)
        if not (given.out / COLUMNS_FILE).exists():  # as in a results folder
            write_columns(draft)
    for pairing in agreement.pairings:
        figures = ", ".join(f"{figure.name} {figure.estimate.value:.3f}" for figure in pairing.figures[:4])
        print(f"{pairing.first} and {pairing.second}: {figures or next(iter(pairing.missing.values()))}")
    print(f"Wrote {given.out / 'agreement.html'}, agreement.csv and agreement_photos.csv.")
    return _report(agreement.problems)


def _experiment(given: Namespace) -> int:
    from avviewer.experiments.classifiers.write_up import classifiers  # noqa: PLC0415 - slow to import
    from avviewer.experiments.enhancement import enhancement  # noqa: PLC0415
    from avviewer.experiments.segmentation import segmentation  # noqa: PLC0415
    from avviewer.experiments.setting import Setting  # noqa: PLC0415

    if given.train and (given.name == "classifiers" or given.train.resolve() == given.data_set.resolve()):
        raise UserError("--train names another data set, for the experiments segmentation and enhancement.")
    setting = Setting(given.data_set, given.quick, given.seed, math.ceil(given.jobs or _cores()), given.train)
    experiment = {"classifiers": classifiers, "segmentation": segmentation, "enhancement": enhancement}[given.name]
    with report_folder(given.out, ("report.html",)) as draft, progress_bar("Experimenting") as progress:
        report = experiment(setting, draft, progress)
        page = report.write()
    print(*report.findings, f"Wrote {given.out / page.name}.", sep="\n")
    return 0


def _tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)


def _report(problems: Iterable[str]) -> int:
    status = 0
    for problem in problems:
        print(problem, file=sys.stderr)
        status = 1
    return status


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "analyze": _analyze,
    "import": _import,
    "train": _train,
    "export": _export,
    "report": _patient_report,
    "agreement": _agreement,
    "experiment": _experiment,
}
