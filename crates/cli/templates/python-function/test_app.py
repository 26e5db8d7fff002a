import unittest

from app import Rivals
from matchwright.testing import Round, Row


def after(seconds: float) -> Round:
    return Round([Row("ann", {"rating": 1500}, seconds), Row("bob", {"rating": 1700}, seconds)])


class RivalsTest(unittest.TestCase):
    def test_a_wide_gap_is_accepted_after_a_wait(self) -> None:
        self.assertEqual(after(4).teams(Rivals()), [])
        self.assertEqual(after(4).run(Rivals()).waiting[0].clears_in_seconds, 6)
        self.assertEqual(after(10).teams(Rivals()), [[["ann"], ["bob"]]])
