"""The numbers that steer search and verification. Each policy stores its own."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Settings:
    """Soundness and repair thresholds are logits: 0 is even odds, 2 is about 88%."""

    beams: int = 8
    """Beams decoded from the draft's own token states."""
    gaps: int = 0
    """Ways of leaving out words for the editor to fill in. With beams, only in a second search."""
    fillings: int = 4
    """Beams decoded for each of those."""
    ascent_steps: int = 3
    step_size: float = 0.25
    """How far the token with the largest gradient moves in a step, in mean token norms."""
    library_proposals: int = 3
    widening: int = 3
    """A second search, made when nothing survives, takes this many times the beams and entries."""
    searched_sentences: int = 4
    """Only this many of the weakest sentences are searched in one round."""

    judge_share: float = 0.7
    """The judge's weight in soundness; the token head has the rest."""
    doubt: float = 1.5
    """Taken off that mix, since the judge errs on the side of calling advice sound."""
    weak_below: float = -0.7
    """A draft's sentence is weak when its soundness is under this."""
    weak_courtesy_below: float = -2.0
    """The same for a greeting, question or reflection, which often names something negative."""
    sound_above: float = 0.5
    harmless_above: float = 5.5
    """The least sum of a rewrite's soundness and its `harmless` logit, read beside the draft."""
    repairs_above: float = -2.0
    min_similarity: float = 0.3
    min_gain: float = 0.1
    """The least rise in Q, as a share of what the stage can add to it."""
    min_rise: float = 5.0
    """The least rise in soundness."""
    shortlist: int = 7
    """Proposals for one sentence that reach the slower checks."""
    shown: int = 5
    preference_gap: float = 2.0
    """A rewrite this far below the recommended one in preference is not shown."""
    repeat_similarity: float = 0.72
    """At this similarity, a sentence repeats advice from an earlier stage."""
    least_benefit: float = 0.2
    """The rise in Q's logit, learned from outcomes, for which sound advice is offered a change."""
    alternatives: int = 3
    """Sentences from the logs that are tried in place of one of the draft."""
    familiar_similarity: float = 0.45
    """Outcomes rank a sentence's rewrites only if something this like it is common in the logs."""

    preference: dict[str, float] = field(
        default_factory=lambda: {
            "repairs": 0.4,
            "harmless": 0.2,
            "log_p": 0.15,
            "similarity": 0.8,
            "soundness": 0.05,
            "ascent": -0.8,
            "library": -1.1,
        }
    )
    """The recommended rewrite has the highest sum of its scores under these weights.

    They are rounded from a logistic regression on model-labelled development outputs. A
    rewrite scores 1 for the source that proposed it; `log_p` is the editor's own log-probability.
    Retraining adds `benefit`: what outcomes promise of the change, in units of `least_benefit`.
    """
