import re

import pytest

from tests.support.processes import ROOT

pytestmark = pytest.mark.once


def test_every_module_that_it_names_exists():
    page = (ROOT / "docs/architecture.md").read_text()
    paths = set(re.findall(r'[`"]([a-z_]+/[a-z_/]+)(?:\.py)?[`"]', page))
    modules = {path: ROOT / "batchmeta" / path for path in paths}
    assert "lifecycle/completions" in modules
    assert not [
        p for p, at in modules.items() if not (at.is_dir() or at.with_suffix(".py").exists())
    ]
