from collections import Counter

import pytest
from fuzz import attempt
from fuzz_targets import TARGETS


@pytest.mark.filterwarnings("ignore::ruamel.yaml.error.YAMLWarning")
@pytest.mark.parametrize("name", TARGETS)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    assert attempt(name, "", tmp_path) == "read"  # undamaged
    outcomes = Counter(attempt(name, f"0 {number}", tmp_path) for number in range(100))
    assert outcomes.keys() == {"read", "refused"}
