import sys
import unittest

from tests.docs.pages import execute, jobs


def test_the_test_case_on_the_page_passes(db, monkeypatch):
    module = jobs("backfill")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    page = execute(
        "howto/testing", "# shop/tests.py", {"__name__": __name__, "__package__": __package__}
    )
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(page["BackfillTests"])
    result = suite.run(unittest.TestResult())
    assert (result.testsRun, result.errors, result.failures) == (3, [], [])
