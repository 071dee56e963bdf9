import copy
import json

import pytest

from nner_jax.storage import migrations
from tests.helpers import ROOT

FIXTURES = ROOT / "tests/fixtures"


@pytest.mark.parametrize(
    ("name", "migrate"),
    [("model.json", migrations.current_description), ("run.json", migrations.current_record)],
)
def test_a_migration_changes_nothing_that_it_is_given(name, migrate):
    versions = set()
    for path in FIXTURES.rglob(name):
        saved = json.loads(path.read_text())
        untouched = copy.deepcopy(saved)
        current = migrate(saved, saved["format_version"])
        assert saved == untouched
        assert current["format_version"] == migrations.FORMAT_VERSION
        versions.add(saved["format_version"])
    assert versions == set(range(1, migrations.FORMAT_VERSION))
