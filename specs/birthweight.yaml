title: Maternal smoking and low birth weight
subtitle: An analysis of 189 births in Springfield, Massachusetts
abstract: |
  **Objective.** To estimate the association between smoking in pregnancy and a birth weight below 2,500 g.
  **Methods.** Logistic regression on {{ fit("n", "adjusted") }} births, adjusted for the mother's age, weight, race
  and obstetric history, and repeated with Firth's penalised likelihood.
  **Results.** Low birth weight occurred in {{ stat("risk", "row", "smoke", 1, by=1) | percent(0) }} of births to
  smokers and {{ stat("risk", "row", "smoke", 0, by=1) | percent(0) }} of the others. The adjusted odds ratio was
  {{ effect("adjusted", "adjusted", "smoke") }} (95% CI {{ effect("adjusted", "adjusted", "smoke") | interval }}).
  **Conclusion.** Smoking was associated with about twice the odds of low birth weight, though a sample of this size
  leaves room for anything from almost no excess to a fivefold one.

style: clinical

data:
  path: data/birthwt.csv
  derive:
    age5: age / 5
    kg: lwt * 0.4536
    kg10: kg / 10
    preterm: ptl > 0
    very_low: bwt < 1500
  variables:
    low:
      label: Low birth weight
      labels: &no_yes
        0: No
        1: Yes
    very_low:
      label: Very low birth weight
      labels: *no_yes
    smoke:
      label: Smoked in pregnancy
      labels: *no_yes
    age:
      label: Age, years
    age5:
      label: Age, per 5 years
    kg:
      label: Weight before pregnancy, kg
    kg10:
      label: Weight, per 10 kg
    race:
      label: Race
      type: categorical
      labels:
        1: White
        2: Black
        3: Other
    preterm:
      label: Previous preterm labour
      labels: *no_yes
    ht:
      label: History of hypertension
      labels: *no_yes
    ui:
      label: Uterine irritability
      labels: *no_yes

defaults:
  se: classical
  interval: profile

models:
  adjusted:
    label: Maximum likelihood
    formula: low ~ smoke + age5 + kg10 + race + preterm + ht + ui
  firth:
    label: Firth’s penalised likelihood
    extends: adjusted
    estimator: firth
  rare:
    label: Maximum likelihood
    formula: very_low ~ smoke + ht + ui
  rare_firth:
    label: Penalised
    extends: rare
    estimator: firth

effects:
  crude:
    label: Crude
    type: odds_ratio
    models: adjusted
    crude: true
  adjusted:
    label: Adjusted
    type: odds_ratio
  risks:
    type: prediction
    models: adjusted
    set:
      smoke: [0, 1]
  excess:
    type: difference
    models: adjusted
    from:
      smoke: 0
    to:
      smoke: 1
  risk_ratio:
    type: difference
    measure: ratio
    models: adjusted
    from:
      smoke: 0
    to:
      smoke: 1

tables:
  baseline:
    type: balance
    title: Characteristics of the mothers, by smoking in pregnancy
    by: smoke
    variables: [age, kg, race, preterm, ht, ui]
  risk:
    type: crosstab
    title: Low birth weight, by smoking in pregnancy
    variables: smoke
    show: [count, row]
  odds:
    title: Crude and adjusted odds ratios for low birth weight
    models: adjusted
    crude: true
  sparse:
    title: Odds ratios for very low birth weight (below 1,500 g)
    models: [rare, rare_firth]

figures:
  forest:
    type: forest
    title: Adjusted odds ratios for low birth weight, without and with Firth’s correction
    models: [adjusted, firth]
  risk_by_weight:
    type: curve
    title: Risk of low birth weight, by the mother’s weight and smoking
    models: adjusted
    x: kg
    by: smoke
    at: observed
    percent: true
    ylabel: Standardised risk

report: |
  ## Methods

  The data describe {{ fit("n", "adjusted") }} births at Baystate Medical Center in 1986, and were published by
  Hosmer and Lemeshow (1989). The outcome was a birth weight below 2,500 g and the exposure was any smoking during
  pregnancy. No value was missing.

  We fitted a logistic regression with every covariate of {{ ref("baseline") }}, none of them chosen or dropped for
  its p-value. Intervals for odds ratios are from the profile likelihood, and p-values from the matching
  likelihood-ratio tests. Because the outcome is common, we also standardised: each mother's risk was predicted as if
  she had smoked and as if she had not, and both were averaged over the sample, with intervals by the delta method.
  With {{ fit("events", "adjusted") }} events for eight coefficients, maximum likelihood tends to exaggerate odds
  ratios, so we repeated the fit with Firth's penalised likelihood.

  ## Results

  ### The mothers

  Smokers and non-smokers were of similar age and weight ({{ ref("baseline") }}). Smokers were far more often white,
  and more often had a history of preterm labour. These differences pull in opposite directions: in this sample white
  mothers were at lower risk, and those with a previous preterm labour at higher risk.

  {{ table("baseline") }}

  ### Low birth weight

  Low birth weight occurred in {{ stat("risk", "count", "smoke", 1, by=1) }} of
  {{ stat("risk", "count", "smoke", 1) }} births to smokers and in {{ stat("risk", "count", "smoke", 0, by=1) }} of
  {{ stat("risk", "count", "smoke", 0) }} others ({{ ref("risk") }}), a crude odds ratio of
  {{ effect("crude", term="smoke") }} (95% CI {{ effect("crude", term="smoke") | interval }}).

  {{ table("risk") }}

  Adjustment raised it a little, to {{ effect("adjusted", "adjusted", "smoke") }}
  ({{ effect("adjusted", "adjusted", "smoke") | interval }}; {{ effect("adjusted", "adjusted", "smoke") | p }}).
  {{ ref("odds") }} has the other covariates. They were chosen to adjust the estimate for smoking, and their own odds
  ratios should not be read as effects.

  {{ table("odds") }}

  The standardised risk was {{ effect("risks", smoke=1) | percent(0) }} with smoking and
  {{ effect("risks", smoke=0) | percent(0) }} without: a difference of {{ effect("excess") | points }}
  ({{ effect("excess") | interval("points", 1, unit=false) }}) and a risk ratio of {{ effect("risk_ratio") }}
  ({{ effect("risk_ratio") | interval }}). Lighter mothers were at higher risk, so the same odds ratio means a larger
  excess for them ({{ ref("risk_by_weight") }}).

  {{ figure("risk_by_weight") }}

  ### Small samples

  Firth's correction drew every estimate towards 1 ({{ ref("forest") }}). For smoking it gave
  {{ effect("adjusted", "firth", "smoke") }} ({{ effect("adjusted", "firth", "smoke") | interval }}). The largest
  change was for hypertension, which only 12 mothers had.

  {{ figure("forest") }}

  The correction matters more for a rarer outcome. Only {{ fit("events", "rare") }} infants weighed less than
  1,500 g, and each of their mothers had either hypertension or uterine irritability. Maximum likelihood then has no
  finite estimate for those two ({{ ref("sparse") }}). Firth's method has, with intervals that say what five events
  can: both associations are strong, and their size is unknown.

  {{ table("sparse") }}

  ## Discussion

  Mothers who smoked had about twice the odds of a low-weight birth, and the measured covariates did not explain it.
  The risk ratio, {{ effect("risk_ratio") }}, is the better number to give a patient, since an odds ratio overstates
  the change in a risk as high as this one.

  The study is small and from one hospital, and its share of low-weight births
  ({{ (fit("events", "adjusted") / fit("n", "adjusted")) | percent(0) }}) is several times that in the general
  population, so the absolute risks do not carry over. Smoking was recorded only as yes or no. Income, diet and
  alcohol are not in these data, and may account for part of the association. A previous preterm labour may itself be a
  result of smoking, in which case adjusting for it hides some of the harm.
