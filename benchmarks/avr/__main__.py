from avviewer.formats.data_set import read_data_set
from benchmarks import avr, common
from benchmarks.avr.copies import report_copies
from benchmarks.avr.cut_off import report_cut_off
from benchmarks.avr.experts import report_experts
from benchmarks.avr.proposals import beside_experts, proposals_of
from benchmarks.avr.repeats import HELD_OUT, is_held_out, report_repeats
from benchmarks.avr.review import report_review
from training.public_data import validation_items


def main() -> None:
    data = common.arguments(avr.__doc__).data
    repeats = {name: proposals_of(read_data_set(data / name)) for name in HELD_OUT}
    for name, proposals in repeats.items():
        report_repeats(name, proposals)
    labeled = {
        f"{name}, validation photos": proposals_of(validation_items(data, name)) for name in ("hrf", "gave", "ravir")
    }
    labeled["drive-test"] = proposals_of(read_data_set(data / "drive-test"))
    judged = {title: [beside_experts(each) for each in proposals] for title, proposals in labeled.items()}
    report_experts(judged)
    for title, photos in judged.items():
        if not title.startswith("ravir"):  # its maps cannot answer a question about a crossing
            report_review(title, photos)
    aside = [each for proposals in repeats.values() for each in proposals if is_held_out(each)]
    report_cut_off([each.vessels for each in aside])
    report_copies(labeled["hrf, validation photos"] + aside[::5])


if __name__ == "__main__":
    main()
