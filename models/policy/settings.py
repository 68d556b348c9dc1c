"""The numbers that steer search and verification. Each policy stores its own."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Settings:
    """Soundness and repair thresholds are logits: 0 is even odds, 2 is about 88%."""

    beams: int = 6
    """Beams decoded from the draft's own token states."""
    ascent_steps: int = 4
    step_size: float = 0.25
    """How far the token with the largest gradient moves in a step, in mean token norms."""
    library_proposals: int = 2
    searched_sentences: int = 4
    """Only this many of the weakest sentences are searched in one round."""

    judge_share: float = 0.65
    """The judge's weight in soundness; the token head has the rest."""
    weak_below: float = 0.0
    """A draft's sentence is weak when its soundness is under this."""
    sound_above: float = 1.0
    repairs_above: float = 0.0
    min_similarity: float = 0.3
    min_gain: float = 0.1
    """The least rise in Q, as a share of what the stage can add to it."""
    shortlist: int = 7
    """Proposals for one sentence that reach the slower checks."""
    shown: int = 5
    repeat_similarity: float = 0.72
    """At this similarity, a sentence repeats advice from an earlier stage."""

    preference: dict[str, float] = field(
        default_factory=lambda: {"repairs": 1.0, "soundness": 0.3, "similarity": 2.0, "nll": -0.3}
    )
    """The recommended rewrite has the highest sum of its scores under these weights."""
