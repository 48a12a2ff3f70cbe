"""Check next's questions on vessels that two visits label differently, and the words for where labels came from."""

from avviewer.editing.zone.answers import WITH_ARTICLE
from avviewer.graph.trees import trees_of
from avviewer.measure.calibers.check_next import Question, questions_for_avr
from avviewer.vessels.segment import Concern, Label, SegmentId
from avviewer.workflows.review.review import Review

_WIDE, _LONG = 0.05, 0.25  # disc diameters: about the narrowest vessel that counts, and half of zone B


def questions(review: Review) -> list[Question]:
    """The disputes first, and then the weightiest."""
    vessels, first = review.vessels, disputes(review)
    asked = {key for question in first for key in question.shown}
    usual = questions_for_avr(vessels, review.calibers)
    return [*first, *(each for each in usual if each.concern is not Concern.LABEL or not asked.issuperset(each.shown))]


def disputes(review: Review) -> list[Question]:
    """One for each such vessel that counts for the AVR, and then for each other wide stretch."""
    if not (disputed := _disputed(review)):
        return []
    vessels = review.vessels
    found = [
        question
        for question in questions_for_avr(vessels, review.calibers)
        if question.concern is Concern.LABEL and question.vessel and question.vessel.counted
        if disputed.intersection(question.shown)
    ]
    disputed -= {key for question in found for key in question.shown}
    unit_px, others = vessels.disc.diameter if vessels.disc else min(vessels.size) / 6, []
    for run in trees_of(vessels).runs({key: vessels.segments[key].label for key in disputed}):
        shapes = [vessels.segments[key].shape for key in run]
        if (length := sum(each.length for each in shapes if each.width >= _WIDE * unit_px)) >= _LONG * unit_px:
            others.append(Question(vessels.segments[run[0]].label, run, run, length))
    return found + sorted(others, key=lambda question: -question.weight)


def why_asked(review: Review, question: Question) -> str:
    """A sentence and a space to stand before a question about a disputed vessel. Empty for any other."""
    disputed = _disputed(review).intersection(question.shown)
    if review.earlier is None or question.concern is not Concern.LABEL or not disputed:
        return ""
    key = max(disputed, key=lambda key: review.vessels.segments[key].shape.length)
    label = review.vessels.segments[key].label
    if label is Label.NOT_VESSEL:
        return "The model sees a vessel here, which the earlier reading rejected. "
    then, now = (label, label.opposite) if key in review.earlier.carried.labels else (label.opposite, label)
    had, sees = (WITH_ARTICLE.get(each, "a vessel") for each in (then, now))
    return f"The earlier reading has {had} here, and the model now sees {sees}. "


def origin(review: Review) -> str:
    """Where the labels of an unfinished reading came from. Empty if all are the model's."""
    if review.earlier is None or review.state.finished:
        return ""
    carried, source = review.earlier.carried, f"the reading of {review.earlier_name}"
    if carried.labels:
        text = f"Labels{' and disc' if carried.disc else ''} are proposed from {source}."
    else:
        text = f"The disc is proposed from {source}." if carried.disc else f"Labels were compared with {source}."
    if count := len(disputes(review)):
        text += f" The visits disagree on {'one vessel' if count == 1 else f'{count} vessels'}: press N."
    return text


def _disputed(review: Review) -> set[SegmentId]:
    if review.earlier is None or review.state.finished:
        return set()
    segments = review.vessels.segments
    return {key for key in review.earlier.carried.disputed if key in segments and not segments[key].vouched}
