import unittest

from app import Patience
from matchwright.evaluator import Candidate


def after(seconds: float) -> list[Candidate]:
    return [Candidate(["ann", "bob"], 90), Candidate(["ann", "cy"], 50, waits=[0, seconds])]


class PatienceTest(unittest.TestCase):
    def test_a_long_wait_outweighs_a_better_score(self) -> None:
        self.assertEqual(Patience().run(after(5)), [0])
        self.assertEqual(Patience().run(after(10)), [1])
