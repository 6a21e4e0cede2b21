import pytest
from fuzz.campaign import FUZZERS, campaign


@pytest.mark.parametrize("name", FUZZERS)
def test_every_input_ends_in_a_result_or_an_effect_error(name, tmp_path):
    report = campaign(FUZZERS[name](tmp_path), range(200))
    assert not report.faults
    assert min(report.outcomes["accepted"], report.outcomes["refused"]) >= 5
