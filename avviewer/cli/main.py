"""The `avviewer` command: its arguments and exit status."""

import argparse
import gc
import io
import math
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from avviewer.formats.file_errors import explain
from avviewer.vessels.errors import UserError

_COMMANDS = ("analyze", "import", "train", "export", "report", "agreement", "experiment")
_METHODS = ("network", "matched-filter", "lbp-mlp")
_KINDS = ("random-forest", "random-committee", "rotation-forest", "bagging", "random-subspace")
_PALETTES = ("rite", "rrwnet", "red-green", "vascx", "automorphalyzer", "gray-255-128", "gray-128-255")
_DATA_SET = "a folder with photos in images/ and label maps of the same names in av/"
_OVERRULE_HELP = "take label maps that do not seem to fit their photos; this is recorded"


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # The heavy libraries are imported only once they are needed, so that --help answers at once.
    if not arguments or not (arguments[0] in _COMMANDS or arguments[0].startswith("-")):
        if missing := [name for name in arguments if not os.path.exists(name)]:
            _parser().error(f"{missing[0]} is neither a command nor a file or folder")
        gc.disable()  # until the window is prepared: importing makes many objects and no garbage
        from avviewer.gui.shell.app import run  # noqa: PLC0415

        return run([Path(name) for name in arguments])
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file name need not fit the terminal's encoding
    from avviewer.cli.commands import COMMANDS  # noqa: PLC0415

    try:
        return COMMANDS[options.command](options)
    except (UserError, OSError) as error:
        print(f"avviewer: {explain(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        advice = " Run the same command again to go on." if options.command in ("analyze", "import") else ""
        print(f"avviewer: stopped.{advice}", file=sys.stderr)
        return 130


def _positive(text: str) -> float:
    try:
        if 0 < (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a number above zero, such as 2 or 4.5")


def _classes(text: str) -> str:
    from avviewer.formats.map_values import classes_text, parse_classes  # noqa: PLC0415

    try:
        return classes_text(parse_classes(text))
    except UserError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _add_colors(command: argparse.ArgumentParser) -> None:
    either = command.add_mutually_exclusive_group()
    either.add_argument(
        "--classes",
        dest="palette",
        type=_classes,
        metavar="LIST",
        help="what the maps' values mean, such as artery=1,vein=2,crossing=#ff9900; needed only if that is in doubt",
    )
    either.add_argument("--palette", choices=_PALETTES, help="the same, by the name of a usual set of colors")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="avviewer",
        usage="avviewer [PATH ...]\n       avviewer COMMAND ...",
        description="Find, label and measure the arteries and veins in fundus photos."
        " Without a command, opens the window on the given photos, folders or study.",
        epilog="Exit status: 0, or 1 if a file was unreadable, or 2 for a wrong call.",
    )
    parser.add_argument("--version", action="version", version=f"AV Viewer {version('avviewer')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="avviewer")

    def command(name: str, summary: str, details: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}. {details}")

    analyze = command(
        "analyze",
        "label and measure photos, without a window",
        "Adds to DIR/results.csv and DIR/labels/NAME.png (red artery, blue vein, green crossing, white undecided)."
        " Also writes vessels.csv, changes.csv, columns.csv and the page cohort.html.",
    )
    analyze.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="photos, or folders to search for them")
    analyze.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the results")
    analyze.add_argument("--method", choices=_METHODS, default="network", help="how to find vessels (default: network)")
    analyze.add_argument("--model", type=Path, metavar="FILE", help="a model from 'avviewer train'")
    analyze.add_argument("--jobs", type=_positive, metavar="N", help="photos at a time (default: one a core, up to 32)")
    analyze.add_argument(
        "--cluster", metavar="ADDRESS", help="run on this Dask scheduler, whose workers see the photos"
    )
    analyze.add_argument("--labels", type=Path, metavar="FOLDER", help="measure these label maps instead of proposing")
    _add_colors(analyze)
    analyze.add_argument("--overrule", action="store_true", help=_OVERRULE_HELP)
    analyze.add_argument("--discs", type=Path, metavar="CSV", help="use these discs (columns image, x, y, diameter)")
    analyze.add_argument(
        "--patients",
        type=Path,
        metavar="TABLE",
        help="each photo's patient, eye, visit and scale, and your own columns",
    )
    analyze.add_argument("--overlays", action="store_true", help="write a picture of each photo to DIR/overlays")
    analyze.add_argument("--zone", choices=("B", "C"), default="B", help="where calibers are measured (default: B)")
    scale = analyze.add_mutually_exclusive_group()
    scale.add_argument("--um-per-px", type=_positive, metavar="SCALE", help="also give calibers in micrometers")
    scale.add_argument("--disc-um", type=_positive, metavar="SIZE", help="estimate micrometers from this disc diameter")
    scale.add_argument(
        "--camera-disc-um",
        type=_positive,
        metavar="SIZE",
        help="the diameter of the cohort's mean disc; gives one scale for each camera, which is kept",
    )

    load = command("import", "add a data set to a study", "Its label maps become accepted readings.")
    load.add_argument("data_set", type=Path, metavar="DATA_SET", help=_DATA_SET)
    load.add_argument("--into", required=True, type=Path, metavar="STUDY", help="the study file; made if it is new")
    load.add_argument("--grader", metavar="NAME", help="whose readings these are (default: the study's grader)")
    load.add_argument("--labels", type=Path, metavar="FOLDER", help="take the label maps from here instead of av/")
    _add_colors(load)
    load.add_argument("--proposals", action="store_true", help="the maps are another model's, to be reviewed")
    load.add_argument("--overrule", action="store_true", help=_OVERRULE_HELP)

    train = command(
        "train",
        "learn from your own ground truth",
        "A new model replaces the old only if it does better on patients that it has not seen."
        " Use the file with 'analyze --model'. A study also puts the new model in use.",
    )
    train.add_argument("source", type=Path, metavar="DATA_SET|STUDY", help=f"a study file, or {_DATA_SET}")
    train.add_argument("--out", required=True, type=Path, metavar="MODEL", help="the model file to write")
    train.add_argument("--adapt-network", action="store_true", help="also fine-tune the network, as the window does")
    train.add_argument("--minutes", type=_positive, metavar="N", help="the time for --adapt-network (default: 5)")
    train.add_argument(
        "--ensemble", choices=_KINDS, help="the kind of ensemble (default: random-forest, or the study's)"
    )
    train.add_argument("--model", type=Path, metavar="FILE", help="with a data set: begin from this model")
    _add_colors(train)
    train.add_argument("--overrule", action="store_true", help="take label maps that do not seem to fit their photos")

    report = command(
        "report",
        "write one patient's report, without a window",
        "It has each eye's last visit, as the study's grader has it.",
    )
    report.add_argument("study", type=Path, metavar="STUDY", help="the study file")
    report.add_argument("--patient", required=True, metavar="CODE", help="the patient's code in the study")
    report.add_argument("--out", required=True, type=Path, metavar="FILE", help="ends in .pdf, or in .dcm for a PACS")

    export = command(
        "export",
        "write a study as a data set, with results.csv",
        "Accepted readings go to av/. Of other readings, the confirmed and corrected segments go to av_partial/.",
    )
    export.add_argument("study", type=Path, metavar="STUDY", help="the study file")
    export.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new or empty folder")
    export.add_argument("--palette", choices=_PALETTES, default="rite", help="also write the maps in this palette")
    export.add_argument(
        "--keep-names",
        action="store_true",
        help="keep all names, the true dates and the notes; default: codes",
    )
    export.add_argument(
        "--columns",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="columns of your own table to put in a coded export; --keep-names has all",
    )
    photos = export.add_mutually_exclusive_group()
    photos.add_argument("--tables-only", action="store_true", help="write the tables and the page, and no photo or map")
    photos.add_argument("--nnunet", action="store_true", help="also write the accepted maps in nnU-Net's layout")
    export.add_argument("--workbook", action="store_true", help="also write the tables as the sheets of tables.xlsx")

    agreement = command(
        "agreement",
        "compare graders with each other, themselves and the model",
        "Writes agreement.html, agreement.csv and agreement_photos.csv into DIR.",
    )
    agreement.add_argument("study", type=Path, metavar="STUDY", help="the study file")
    agreement.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the report")

    experiment = command(
        "experiment", "rerun an experiment of the two papers", "Writes DIR/report.html, with its tables and figures."
    )
    experiment.add_argument("name", choices=("classifiers", "segmentation", "enhancement"))
    experiment.add_argument("data_set", type=Path, metavar="DATA_SET", help=f"{_DATA_SET}, or masks in vessels/")
    experiment.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the report")
    experiment.add_argument("--quick", action="store_true", help="a small report from a few photos")
    experiment.add_argument("--train", type=Path, metavar="DATA_SET", help="train the perceptrons on this other set")
    experiment.add_argument(
        "--seed", type=lambda text: abs(int(text)) % 2**31, default=0, metavar="N", help="default: 0"
    )
    experiment.add_argument("--jobs", type=_positive, metavar="N", help="default: one a core, up to 32")
    return parser
