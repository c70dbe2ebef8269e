# The same report as mortgage.Rmd.
title: Mortgage denial in Boston
data:
  path: hmda.csv
  derive:
    ltv: {cases: {low: lvrat < 0.8, medium: lvrat <= 0.95}, else: high}
models:
  lpm: {family: lpm, formula: deny ~ afam + pirat + hirat + ltv + chist + mhist + phist + insurance + selfemp}
  logit: {extends: lpm, family: logit}
  probit1: {extends: lpm, family: probit}
  probit2: {extends: probit1, add: single + hschool + unemp}
  probit3:
    extends: probit2
    add: condomin + I(mhist == 3) + I(mhist == 4) + I(chist == 3) + I(chist == 4) + I(chist == 5) + I(chist == 6)
  probit4: {extends: probit2, add: "afam:pirat + afam:hirat"}
effects:
  ame: {type: marginal, variables: [afam, pirat]}
tables:
  summary: {type: summary}
  main: {type: regression}
  effects: {type: effects, effects: [ame]}
figures:
  curve: {type: curve, models: [probit1], x: pirat, by: afam}
  coefficients: {type: coefficients, models: [logit]}
report: One sentence.
