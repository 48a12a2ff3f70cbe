import argparse
from pathlib import Path

from avviewer.formats.data_set import read_data_set
from avviewer.jobs.workers import use_one_thread
from benchmarks import visits
from benchmarks.avr.proposals import proposals_of
from benchmarks.avr.repeats import HELD_OUT, VISITS, is_held_out
from benchmarks.visits.changes import report_changes, report_known_changes
from benchmarks.visits.measures import report_measures, store_iccs
from benchmarks.visits.ratio import report_ratio, report_validity
from benchmarks.visits.spoiled import report_spoiled


def main() -> None:
    parser = argparse.ArgumentParser(description=visits.__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--store", action="store_true", help="write the ICCs that the product shows, and do no more")
    given = parser.parse_args()
    use_one_thread()
    if given.store:
        store_iccs(proposals_of(read_data_set(given.data / VISITS)))
        return
    sets = {name: proposals_of(read_data_set(given.data / name)) for name in (VISITS, *HELD_OUT)}
    report_ratio(sets[VISITS])
    report_changes(given.data, sets)
    report_validity(given.data / "odir")
    report_measures(sets)
    report_known_changes([each for name in HELD_OUT for each in sets[name] if is_held_out(each)][::9])
    report_spoiled(given.data)


if __name__ == "__main__":
    main()
