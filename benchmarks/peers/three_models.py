"""LPM, logit and probit with clustered errors from a CSV file, by the fastest Python library for each step."""

import numpy as np
import pandas as pd
import pyfixest
import statsmodels.api as sm

data = pd.read_csv("data.csv", engine="pyarrow")
names = [name for name in data if name.startswith("x")]
lpm = pyfixest.feols("y ~ " + " + ".join(names), data, vcov={"CRV1": "g"}, copy_data=False, store_data=False, lean=True)
estimates, x = [*lpm.coef()], np.column_stack([np.ones(len(data)), data[names]])
for family in (sm.Logit, sm.Probit):
    model = family(data.y.to_numpy(), x, check_rank=False, hasconst=True)
    estimates += [*model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": data.g.to_numpy()}).params]
np.savetxt("estimates.txt", estimates)
