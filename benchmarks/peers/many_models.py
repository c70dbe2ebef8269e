"""The logits in formulas.txt, one after another, with robust errors and one table of them all."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

data, tables = pd.read_csv("data.csv", engine="pyarrow").assign(constant=1.0), []
for formula in Path("formulas.txt").read_text().splitlines():
    if sys.argv[1] == "formulas":
        model = sm.Logit.from_formula(formula, data, check_rank=False)
    else:
        x = data[["constant", *formula.split(" ~ ")[1].split(" + ")]].to_numpy()
        model = sm.Logit(data.y.to_numpy(), x, check_rank=False, hasconst=True)
    fit = model.fit(disp=0, cov_type="HC1")
    tables.append(
        pd.DataFrame({"estimate": fit.params, "std_error": fit.bse, "p_value": fit.pvalues, "loglik": fit.llf})
    )
pd.concat(tables).to_html("table.html")
np.savetxt("estimates.txt", pd.concat(tables).estimate)
