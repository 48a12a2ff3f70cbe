"""A change between two visits in words, for the window and the report alike."""

from avviewer.analysis.follow_up import Comparison, Percent

ARTERIES, VEINS, RATIO = "Arteries", "Veins", "AVR"
WITHIN_NOISE = "within the noise"
RANGE_NOTE = (
    "The ranges hold 90%, and allow for another day and another camera."
    " A change exceeds the noise when its range does not include zero."
)
VESSEL_NOTE = (
    "A single vessel's range is wide, since one among so many would otherwise stand out by chance."
    " One that is fine, or was compared over a short stretch only, has none."
)


def changes(comparison: Comparison) -> dict[str, Percent]:
    """By their headings. Empty where `comparison.reason` says why there are none."""
    found = {ARTERIES: comparison.arteries, VEINS: comparison.veins, RATIO: comparison.avr}
    return {name: change for name, change in found.items() if change is not None}


def signed(percent: float, digits: int = 1) -> str:
    return f"{percent:+.{digits}f}".replace("-", "−") if round(percent, digits) else "0.0"


def range_of(change: Percent) -> str:
    """An end that just misses zero keeps a second decimal, or the range would seem to include it."""
    return " to ".join(signed(end, 2 if abs(end) < 0.05 else 1) for end in (change.low, change.high))


def with_range(change: Percent) -> str:
    return f"{signed(change.value)}% ({range_of(change)})"


def direction(name: str, change: Percent) -> str:
    """In a word or three. `name` is a heading of `changes`, or any other for one vessel."""
    if not change.exceeds_noise:
        return WITHIN_NOISE
    less, more = ("lower", "higher") if name == RATIO else ("narrower", "wider")
    return more if change.value > 0 else less


def verdict(comparison: Comparison, with_vessels: bool = True) -> str:
    """Whole sentences on what exceeds the noise and what does not, or on why nothing was measured."""
    if not (found := changes(comparison)):
        return comparison.reason
    count = sum(each.stands_out for each in comparison.vessels) if with_vessels else 0
    single = ("", " One vessel stands out, and is colored.", f" {count} vessels stand out, and are colored.")
    return _overall(found) + single[min(count, 2)]


def _overall(found: dict[str, Percent]) -> str:
    subjects = {ARTERIES: "the arteries", VEINS: "the veins", RATIO: "the AVR"}
    beyond = [
        f"{subjects[name]} {'is' if name == RATIO else 'are'} {direction(name, change)}"
        for name, change in found.items()
        if change.exceeds_noise
    ]
    if not beyond:
        return "Overall, no change exceeds the noise of the measurement."
    arteries, veins = (direction(name, found[name]) for name in (ARTERIES, VEINS))
    if arteries == veins != WITHIN_NOISE:
        beyond[:2] = [f"both arteries and veins are {arteries}"]
    text = f"{_listed(beyond)}, by more than the noise of the measurement."
    if rest := [subjects[name] for name, change in found.items() if not change.exceeds_noise]:
        text += f" Any change of {_listed(rest)} is {WITHIN_NOISE}."
    if arteries == veins != WITHIN_NOISE:
        text += " Another camera or another focus can also make all vessels look so."
    return text[0].upper() + text[1:]


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
