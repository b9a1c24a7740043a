import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols

from ehrlake.metrics import regress_on_groups


@pytest.mark.parametrize("copies", [1, 3])
def test_coefficients_and_errors_equal_statsmodels(copies):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"sex": random.integers(2, size=400), "race": random.integers(4, size=400)}
    )
    frame["y"] = random.poisson(2 + frame["sex"] + 3 * (frame["race"] == 1))
    frame = pd.concat([frame] * copies)
    person, columns = frame.index.to_numpy(), [frame[name].to_numpy() for name in ("sex", "race")]
    found = regress_on_groups(frame["y"].to_numpy(), columns, person)

    model = ols("y ~ C(sex, Sum) + C(race, Sum)", frame.reset_index())
    classical = model.fit()
    sandwich = model.fit(cov_type="cluster", cov_kwds={"groups": person, "use_correction": False})
    free = [0, 1, 3, 4, 5]
    assert found.value[free] == pytest.approx(classical.params.to_numpy())
    assert [found.value[1:3].sum(), found.value[3:].sum()] == pytest.approx([0, 0], abs=1e-9)
    errors = np.maximum(classical.bse, sandwich.bse).to_numpy()
    assert (found.high - found.value)[free] == pytest.approx(1.966 * errors, rel=1e-3)
    assert ((found.pvalue < 0.05) == (found.low * found.high > 0)).all()


def test_columns_that_mimic_each_other_have_no_coefficients():
    random = np.random.default_rng(0)
    site, sex = random.integers(2, size=(2, 200))
    found = regress_on_groups(site + 2.0 * sex, [site, site, sex], np.arange(200))
    assert np.isnan(found.value[1:5]).all()
    assert found.value[5:] == pytest.approx([-1, 1])
