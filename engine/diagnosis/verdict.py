"""The verdict: the largest finding, or what can be said without one."""

from dataclasses import dataclass, replace

from engine.analyses.intervals import ResampledError
from engine.diagnosis.advice import advise
from engine.diagnosis.evidence import Evidence
from engine.diagnosis.ladder import SHARE_OF_GUESS, TENTH, climb, least_finding
from engine.diagnosis.result import Diagnosis, Gap, GapName, Ladder, Verdict
from engine.runtime.formatting import number, percent

RULED_OUT = 0.3  # A good fit has no room for a finding of this share of the validation error.
MILD = 0.25  # A gap below this share of its error gets milder words.
SLIGHT = 0.03  # And so does one below this share of the error of guessing.
VAST = 100  # An interval that reaches this many times its gap has no upper end worth spelling.
LEAST_SIGNAL = 0.02  # The best of many models beats guessing by about this much on pure noise.

VERDICTS: dict[GapName, Verdict] = {
    "avoidable_bias": "high_bias",
    "variance": "high_variance",
    "mismatch": "mismatch",
    "val_overfit": "val_overfit",
}
# By the gap's label: plain words, and the textbook's.
HEADLINES = {
    "Avoidable bias": ("The model is too simple", "underfitting, high bias"),
    "Variance": ("The model has memorised its training rows", "overfitting, high variance"),
    "Data mismatch": ("Your deployment data is different", "data mismatch"),
    "Drift": ("The data changes over time", "drift, a data mismatch"),
    "Over-tuning": ("The validation error is too hopeful", "overfitting to the validation set"),
    "Further drift": ("The latest data is different again", "further drift, a data mismatch"),
}
MILD_HEADLINES = {
    "Avoidable bias": "The model is a little too simple",
    "Variance": "The model overfits a little",
}


@dataclass(frozen=True)
class _Ruling:
    verdict: Verdict
    headline: str
    term: str
    sentence: str
    confidence: str


def diagnose(evidence: Evidence) -> Diagnosis:
    ladder = climb(evidence)
    findings = [gap for gap in ladder.gaps.values() if gap.finding]
    findings.sort(key=lambda gap: gap.value or 0, reverse=True)
    ruling = _fault(evidence, ladder, findings) if findings else _no_fault(evidence, ladder)
    return Diagnosis(
        ladder=ladder,
        verdict=ruling.verdict,
        headline=ruling.headline,
        term=ruling.term,
        sentence=ruling.sentence,
        confidence=ruling.confidence,
        notes=_notes(evidence, ladder, findings, ruling.verdict),
        advice=advise(evidence, findings, ruling.verdict),
    )


def _fault(evidence: Evidence, ladder: Ladder, findings: list[Gap]) -> _Ruling:
    gap, *others = findings
    verdict = "mismatch" if gap.label == "Further drift" else VERDICTS[gap.name]
    if gap.low is None:
        confidence = "How sure this is cannot be told from errors alone: give per-row predictions."
    else:
        interval = f"the gap is {number(gap.low)} to {number(gap.high)} (95% interval)"
        if (gap.high or 0) > VAST * (gap.value or 0):
            interval = f"the gap is at least {number(gap.low)}, and may be vastly more"
        close = [other for other in others if (other.value or 0) >= gap.low]
        close += [other for other in ladder.gaps.values() if (other.value or 0) > (gap.value or 0)]
        if close:
            confidence = f"Fairly sure: {interval}, but {close[0].label.lower()} may be as large."
        elif gap.low >= TENTH * (evidence.rungs[gap.start].value + gap.low):
            confidence = f"Sure: {interval}."
        else:
            confidence = f"Fairly sure: {interval}, so it is real but may be small."
    ruling = _Ruling(verdict, *HEADLINES[gap.label], gap.sentence, confidence)
    if gap.name == "variance" and evidence.bettered > (1 - TENTH) * evidence.held.value:
        ruling = _short_of_rows(ruling, evidence)
    if (gap.value or 0) < max(MILD * evidence.rungs[gap.end].value, SLIGHT * (ladder.guess or 0)):
        return replace(ruling, headline=MILD_HEADLINES.get(gap.label, ruling.headline))
    return ruling


def _short_of_rows(ruling: _Ruling, evidence: Evidence) -> _Ruling:
    """For variance that no other model cures, and so is a finding by the forecast alone."""
    if evidence.tenfold is None:
        return ruling
    return replace(
        ruling,
        headline="The model is short of rows",
        sentence=f"{ruling.sentence} No other model does much better, but ten times the rows "
        f"should take away {percent(1 - evidence.tenfold / evidence.held.value)}.",
        confidence="Fairly sure: the gap is real, but its cure rests on a forecast.",
    )


def _no_fault(evidence: Evidence, ladder: Ladder) -> _Ruling:
    held, guess = evidence.held.value, ladder.guess
    against = "" if guess is None else f", against {number(guess)} for guessing"
    standing = f"The held-out error is {number(held)}{against}."
    if not _has_signal(evidence):
        confidence = "A weak pattern could still show with more rows."
        headline = "Nothing clearly beats guessing"
        return _Ruling("no_signal", headline, "no signal", standing, confidence)
    if doubts := [*evidence.doubts, *_open_questions(evidence, ladder)]:
        sentence = f"No gap is clearly a fault. {standing}"
        return _Ruling("inconclusive", "Too early to tell", "inconclusive", sentence, doubts[0])
    headline = "No model we tried does clearly better"
    if any(remedy.sure and remedy.advice.changes for remedy in evidence.remedies):
        headline = "No model we tried does far better"
    elif not evidence.references:
        headline = "The model is close to the best possible"
    confidence = (
        f"The intervals rule out any fault as large as {percent(RULED_OUT)} of the validation "
        "error."
    )
    if not ladder.intervals:
        confidence = "No gap is a tenth of its error, but errors alone give no intervals."
    return _Ruling("good_fit", headline, "good fit", standing, confidence)


def _has_signal(evidence: Evidence) -> bool:
    guess = evidence.guessing
    if guess is None:
        return True
    models = [evidence.held, *(evidence.drawn(rival.score) for rival in evidence.references)]
    gains = (guess.minus(model) for model in models)
    return any(gain.least > 0 and gain.value >= LEAST_SIGNAL * guess.value for gain in gains)


def _open_questions(evidence: Evidence, ladder: Ladder) -> list[str]:
    """What keeps a model with no finding from being a good fit, and what would settle it."""
    val, reference = evidence.rungs["val"].value, evidence.best_reference
    room = max(RULED_OUT * val, least_finding(evidence))
    lead = None if reference is None else evidence.held.minus(reference[1])
    questions = []
    if "bayes" not in evidence.rungs:
        questions.append("Without a Bayes error, underfitting cannot be ruled out. Enter one.")
    for gap in ladder.gaps.values():
        most = gap.value if gap.high is None else gap.high
        if most is not None and _counts_only_if_winnable(gap, ladder, val, room):
            most = min(most, _winnable(evidence))
        if most is not None and most > room:
            questions.append(
                f"{gap.label} could be as much as {number(most)}, beside a validation error of "
                f"{number(val)}. More {_rows_for(gap)} would narrow that."
            )
    if reference and lead and lead.least > 0 and lead.value > room / 2:
        questions.append(
            f"{reference[0]} does {percent(lead.value / evidence.held.value)} better, though no "
            "one gap explains it. More rows would narrow the intervals."
        )
    if ladder.guess is not None and evidence.held.value >= ladder.guess:
        questions.append(
            "This model does no better than guessing, though another does. Try others."
        )
    return questions


def _counts_only_if_winnable(gap: Gap, ladder: Ladder, val: float, room: float) -> bool:
    if gap.name != "variance":
        return gap.start == "bayes" and ladder.bayes_estimated
    if gap.value is None or gap.low is None or gap.high is None:
        return True
    # Rows too few to measure a large variance starve the reference models too.
    large = gap.low > 0 and gap.value > max(room / 2, SLIGHT * (ladder.guess or 0))
    return not (large and gap.high > max(gap.value + room, 2 / 3 * val))


def _winnable(evidence: Evidence) -> float:
    """The most that another model or more rows could take off the held-out error. Only that part
    of a gap would be a finding."""
    held, reference = evidence.held, evidence.best_reference
    floor = evidence.rungs.get("bayes", ResampledError(0.0)) if reference is None else reference[1]
    known = (
        held.value - error for error in (evidence.tamed, evidence.tenfold) if error is not None
    )
    return max([held.minus(floor).most, *known])


def _rows_for(gap: Gap) -> str:
    if gap.name == "val_overfit":
        return "validation and test rows"
    return "deployment rows" if gap.label == "Data mismatch" else "rows"


def _notes(
    evidence: Evidence, ladder: Ladder, findings: list[Gap], verdict: Verdict
) -> tuple[str, ...]:
    notes = [f"Also a finding: {gap.label.lower()}. {gap.sentence}" for gap in findings[1:]]
    notes += evidence.doubts[1:] if verdict == "inconclusive" else evidence.doubts
    bayes, held = evidence.bayes, evidence.held.interval()
    if ladder.bayes_estimated:
        notes.append(
            f"The Bayes error is at most {number(ladder.errors['bayes'])}, the lowest held-out "
            f"error of the reference models ({ladder.bayes_source.lower()}). A model that was not "
            "tried might go lower."
        )
    elif bayes is not None and held.most < bayes:
        notes.append(
            f"The held-out error ({number(held.value)}) is below the Bayes error that you entered, "
            "so that figure is too high or the model sees something that it should not."
        )
    if verdict == "good_fit" and ladder.guess and held.value < SLIGHT * ladder.guess:
        notes.append(
            f"The error is only {percent(held.value / ladder.guess)} of that of guessing. Gains "
            f"under {percent(SHARE_OF_GUESS)} of the latter count as none, even where they are a "
            "large part of what is left."
        )
    if evidence.tamed is None and ladder.gaps["variance"].finding:
        notes.append(
            "Some models, such as forests, always score far better on their training rows. Check "
            "that a simpler or more regularised one really lowers the held-out error."
        )
    return (*notes, *evidence.notes)
