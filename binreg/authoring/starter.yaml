title: Who is denied a mortgage?

# Paths are relative to this file. `data: my_file.csv` is enough where nothing needs preparing.
data:
  path: data/hmda.csv
  rename:
    afam: black
  variables:
    deny:
      label: Application denied
    pirat:
      label: Payments to income
    lvrat:
      label: Loan to value
    black:
      label: Black applicant

# Formulas are R's. Standard errors are robust unless `se` says otherwise.
models:
  logit:
    formula: deny ~ black + pirat + lvrat
  probit:
    extends: logit
    family: probit
  linear:
    extends: logit
    family: lpm

# That is a whole report: the sample, a regression table, marginal effects and a figure.
# Add `effects`, `tests`, `tables`, `figures` and `report` to choose your own.
