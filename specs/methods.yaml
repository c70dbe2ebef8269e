title: Work and pay among married women
subtitle: A tour of five methods on one survey
abstract: |
  Of {{ fit("n", "straight") }} married women asked about the year 1975, {{ fit("events", "straight") }} had worked for
  pay that year. This report asks who worked and what schooling was worth to them, and lets each question call for its
  method: a polynomial for experience, a transformation for income, weights for wages measured with unequal care,
  instruments for schooling, and a lasso to see which variables predict at all.

data:
  path: data/mroz.csv
  derive:
    income: asinh(nwifeinc)
    background:
      pca: [motheduc, fatheduc, huseduc]
  variables:
    inlf:
      label: Works for pay
    lwage:
      label: Log hourly wage
    educ:
      label: Years of schooling
    exper:
      label: Years of experience
    age:
      label: Age
    kidslt6:
      label: Children under 6
    kidsge6:
      label: Children aged 6 to 18
    nwifeinc:
      label: Other income, thousands of dollars
    income:
      label: Other income (asinh)
    hushrs:
      label: Husband’s hours
    husage:
      label: Husband’s age
    huseduc:
      label: Husband’s schooling
    motheduc:
      label: Mother’s schooling
    fatheduc:
      label: Father’s schooling
    background:
      label: Family’s schooling
    hours:
      label: Hours worked
    unem:
      label: County unemployment rate
    city:
      label: Lives in a city

models:
  straight:
    label: Straight
    formula: inlf ~ exper + educ + age + kidslt6 + income
  square:
    label: Quadratic
    extends: straight
    add: I(exper^2)
  spline:
    label: Spline
    extends: straight
    drop: exper
    add: ns(exper, 4)

  wages:
    label: Plain
    family: ols
    formula: lwage ~ educ + exper + I(exper^2)
  weighted:
    label: Weighted
    extends: wages
    weights:
      column: hours
      type: precision
  instrumented:
    label: Instrumented
    extends: wages
    iv:
      endogenous: [educ]
      instruments: [motheduc, fatheduc]

  lasso:
    label: Lasso
    formula: >
      inlf ~ exper + educ + age + kidslt6 + kidsge6 + income + hushrs + husage + background + unem + city
    penalty: lasso

effects:
  next_year:
    label: One more year of experience
    type: marginal
    models: square
    variables: exper
    at: typical
    set:
      exper: [2, 10, 25]
  doubling:
    label: Other income doubles
    type: difference
    models: square
    from:
      nwifeinc: 15
    to:
      nwifeinc: 30
  ame:
    type: marginal
    models: [straight, square, spline]

tests:
  bend:
    label: Against a straight line
    type: lr
    models: [square, spline]
    against: straight

tables:
  work:
    title: Average marginal effects on the probability of working, from three logits
    models: [straight, square, spline]
    show: ame
    tests: bend
    measures: [n, aic]
  pay:
    title: The return to a year of schooling
    models: [wages, weighted, instrumented]
    measures: [n, first_stage_f, hansen_j]

figures:
  experience:
    type: curve
    title: The probability of working, by experience
    models: [straight, square, spline]
    x: exper
    split: models
  income:
    type: curve
    title: The probability of working, by the family’s other income
    models: square
    x: nwifeinc
    from: 2
    at: observed
  selection:
    type: panels
    title: Choosing variables with a lasso
    figures:
      - type: path
        title: Coefficients
      - type: cv
        title: Error in new data

report: |
  ## Polynomials: experience

  A logit is a straight line on the scale of log-odds, so by default the thirtieth year of experience counts as much
  as the first. {{ ref("experience") }} tries two ways of letting it count for less: adding the square of experience,
  and a natural spline, which joins cubic pieces and is straight beyond the data.[^data]

  {{ figure("experience") }}

  The data reject the straight line against the quadratic ({{ test("bend", "square") | p }}). With a square in the
  model, neither of the two coefficients means anything alone, so the model is read through its slope. For an otherwise
  typical woman, one more year goes with {{ effect("next_year", exper=2) | points }} more chance of working when she has
  two years behind her, {{ effect("next_year", exper=10) | points(unit=false) }} at ten years and
  {{ effect("next_year", exper=25) | points(unit=false) }} at twenty-five.

  {{ ref("work") }} averages such slopes over all the women, through every term that a variable enters. That makes
  models with different terms comparable, and shows that the choice of curve hardly touches the other variables.

  {{ table("work") }}

  ## Transformations: other income

  A thousand dollars means more to a poor household than to a rich one, which suggests a logarithm for the family's
  other income. One family made a loss, and a loss has no logarithm, so the model uses the inverse hyperbolic sine,
  which is much the same for large values and defined for all.

  Nobody thinks in such units, and nobody has to: the model can still be asked about dollars. Raising every family's
  other income from \$15,000 to \$30,000 changes the share of wives predicted to work by
  {{ effect("doubling") | points }} ({{ level }} interval {{ effect("doubling") | interval("points") }}). In
  {{ ref("income") }} the curve is steepest at low incomes, which is the transformation's assumption and not a finding.

  {{ figure("income") }}

  ## Weights: wages of unequal quality

  Among the women who worked, each year of schooling goes with a log wage higher by {{ coef("educ", "wages") }},
  which is a wage {{ coef("educ", "wages") | exp | change }}.
  But these hourly wages are a year's earnings divided by a year's hours, and for a woman who worked a few
  days the ratio is mostly noise. Weighting each row by its hours trusts the well-measured wages more. In column (2) of
  {{ ref("pay") }} the estimate becomes {{ coef("educ", "weighted") }}.

  > [!NOTE] Three kinds of weights
  > These are *precision* weights: they say how well a row is measured. *Frequency* weights say how many people it
  > stands for, and *probability* weights how unlikely it was to be sampled. All give the same coefficients, but each
  > calls for different standard errors or averages, which is why a spec must name the kind.

  {{ table("pay") }}

  ## Instruments: is it the schooling?

  Able women may both stay in school and earn more, and then least squares credits the schooling with the ability.
  Column (3) uses only the part of a woman's schooling that her parents' schooling predicts. The parents predict it well,
  with a first-stage $F$ of {{ fit("first_stage_f", "instrumented") | number(0) }}, and the estimate falls to
  {{ coef("educ", "instrumented") }}. The price is precision: its interval,
  {{ coef("educ", "instrumented") | interval }}, holds both zero and the first estimate.

  The method assumes that parents' schooling reaches a daughter's wage through her own schooling and in no other way.
  Hansen's test finds no disagreement between the two instruments ({{ fit("hansen_j", "instrumented") | p }}), but it
  would find none if both were wrong alike, as they would be if ability runs in families.

  ## The lasso: what predicts at all?

  The last model starts from eleven candidates, one of them a single score for the schooling of a woman's parents and
  husband. The lasso charges for the size of each coefficient, so as the charge rises the weak ones fall to exactly zero
  ({{ ref("selection") }}). Cross-validation picks the highest charge that predicts new women about as well as any, and
  at that charge {{ fit("selected", "lasso") }} variables are left.

  {{ figure("selection") }}

  The survivors' coefficients are shrunk on purpose and have no standard errors. Nor is a dropped variable shown not to
  matter: of two that move together, such as the ages of wife and husband, the lasso tends to keep one.

  [^data]: The data are from the Panel Study of Income Dynamics, as used by Mroz (1987), "The Sensitivity of an
      Empirical Model of Married Women's Hours of Work to Economic and Statistical Assumptions", *Econometrica* 55(4),
      and distributed in the R package wooldridge.
