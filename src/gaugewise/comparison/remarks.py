"""What a reader must be told about how a comparison's numbers were made."""

from gaugewise.comparison.contest import Contest
from gaugewise.comparison.lineup import Borrowed
from gaugewise.comparison.scoring import HeldOut
from gaugewise.comparison.trial import LEVEL
from gaugewise.wording import count, listed


def remarks(held_out: HeldOut, contest: Contest) -> list[str]:
    data, rules = held_out.data, held_out.rules
    winner, notes = contest.finalists[contest.winner], []
    if data.dropped:
        causes = "; ".join(f"{reason}: {rows:,}" for reason, rows in data.dropped.items())
        notes.append(
            f"Left out {sum(data.dropped.values()):,} of {len(data.table):,} rows ({causes})."
        )
    if censored := int(data.rows.censored.sum()):
        notes.append(
            f"{censored:,} of {count(len(data.rows), 'value')} of {data.target} are censored. linear "
            "is a censored (Tobit) regression. For the other models, and for scoring, a censored "
            "value is what that regression, fitted to training rows, expects beyond its limit."
        )
    training_rows = winner.model.training_rows
    thinned, approximations = [], []
    for (name, _), finalist in contest.finalists.items():
        longest = max(len(fold.train) for fold in rules.tuning_folds(training_rows))
        entry = finalist.mixture.members[0]
        if len(finalist.mixture.members) == 1 and entry.tuned.tried > 1:
            most = rules.tuning_rows(entry.recipe)
            thinned += [f"{name} on {most:,}"] if most < longest else []
        approximations += [
            n for e in finalist.mixture.members for n in e.pipeline.estimator.notes()
        ]
        if finalist.diverges:
            notes.append(
                f"{held_out.label((name, _))} diverges when fed its own estimates, so it could not win."
            )
    if thinned:
        notes.append(f"Tuned on a subsample of each fold's rows: {listed(dict.fromkeys(thinned))}.")
    notes += dict.fromkeys(approximations)
    failures = contest.failures | {k: why for t in held_out.trials for k, why in t.failures.items()}
    notes += [f"{held_out.label(key)} failed: {reason}" for key, reason in failures.items()]
    if not winner.model.interval.supports(LEVEL):
        notes.append(
            f"{count(winner.model.interval.rows, 'row')} are too few for a 95% interval: its width "
            "is extrapolated from the largest error seen."
        )
    if winner.mixture.members[0].recipe.family is Borrowed:
        notes.append("Your own regressor won. It works from Python, but cannot be saved to a file.")
    return notes
