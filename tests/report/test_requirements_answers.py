import numpy as np
import pandas as pd
import pytest
import sweeps

from nilm_effects.analysis.requirements.curves import curves
from nilm_effects.analysis.requirements.sufficiency import requirements, with_counts
from nilm_effects.report.requirements.answers import answer, answer_in_full
from nilm_effects.report.results import RequirementsResults


@pytest.mark.parametrize(
    ("slow_mae_wh", "energy_rate"), [(0.5, "every 5 min"), (1.5, "every 60 s")]
)
def test_the_answer_warns_only_if_energy_needs_more_data_than_detection(slow_mae_wh, energy_rate):
    study = sweeps.study_of(appliances="oven", periods=[60, 300], models="fcn", house_counts=[])
    point = pd.DataFrame({"period_s": [60, 300], "mae_wh": [0.5, slow_mae_wh]})
    scores = pd.DataFrame({"house": range(12)}).merge(point, "cross")
    scores = scores.assign(appliance="oven", model="fcn", sweep="rate", houses=9, mean_wh=2)
    scores = scores.assign(auroc=0.9, samples_per_block=90 / scores.period_s)
    tables = {
        "curves": with_counts(curves(scores), scores, study.analysis),
        "requirements": requirements(scores, study.analysis),
        "blocks": pd.DataFrame({"appliance": ["oven"], "house": 0, "note": np.nan}),
    }
    results = RequirementsResults("it", study, None, tables, [], [], None)

    *_, cautions = answer(results)
    assert any("sampling rate for the oven" in text for text in cautions) == (slow_mae_wh > 0.5)
    (detection,), (energy,) = answer_in_full(results).values()
    assert "every 5 min is adequate in 12 of 12" in detection
    assert energy_rate in energy.partition("is adequate")[0]
