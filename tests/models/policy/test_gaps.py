import random

import pytest

from models.policy.gaps import BETWEEN, WORD, Gapped

PIECES = ["the", "soup", "did n't", "wasn't", "so-so", "it 's", ",", "!", "42", "(ok)", "_num_"]


@pytest.mark.parametrize("seed", range(50))
def test_a_gap_filled_with_its_own_words_gives_the_sentence_back(seed):
    rng = random.Random(seed)
    sentence = " ".join(["Well", *rng.choices(PIECES, k=rng.randint(0, 12))])
    places = {0, *(rng.randrange(-2, len(WORD.findall(sentence)) + 2) for _ in range(3))}

    gapped = Gapped.of(sentence, places)

    assert gapped.filled(BETWEEN.join(gapped.removed)) == sentence


def test_neighbouring_words_make_one_gap_and_an_answer_that_does_not_fit_changes_nothing():
    sentence = "The soup was n't hot, and the waiter was rude."
    gapped = Gapped.of(sentence, {2, 3, 8})

    assert gapped.prompt == "Fill in: The soup _, and the waiter was _."
    assert gapped.filled("was lovely | kind") == "The soup was lovely, and the waiter was kind."
    assert gapped.filled("was lovely") == sentence
