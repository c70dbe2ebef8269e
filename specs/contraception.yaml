title: Place, parenthood and contraception in Bangladesh
subtitle: Scenarios and first differences from a clustered survey
abstract: |
  Do women take up contraception because of where they live, or because of the families that they already have?
  Among {{ fit("n", "main") }} women in {{ fit("clusters", "main") }} districts of Bangladesh in the late 1980s, both
  mattered. Urban women were {{ effect("urban", "main") | points(0) }} more likely to use it than rural women of the
  same age and parenthood, and most of that gap remains within districts. The gap between mothers and childless
  women is modest among the young, but by the average age it is the larger of the two. Only one childless woman in four
  used contraception at all.

style: aea

data:
  path: data/contraception.csv
  derive:
    mother:
      cases:
        no: livch == "0"
      else: yes
  variables:
    use:
      label: Uses contraception
      labels:
        N: no
        Y: yes
    urban:
      label: Residence
      labels:
        N: rural
        Y: urban
    mother:
      label: Children
      labels:
        no: none
        yes: one or more
    livch:
      label: Living children
    age:
      label: Age (years from the mean)

defaults:
  se:
    type: cluster
    by: district

models:
  additive:
    label: Additive
    formula: use ~ urban + mother + age + I(age^2)
  main:
    label: Interactive
    extends: additive
    add: mother:age
  within:
    label: Within districts
    extends: main
    family: lpm
    absorb: district
  robustness:
    extends: main
    each:
      family: [logit, probit, lpm]
      add:
        Nothing: null
        Number of children: livch
        Age cubed: I(age^3)
      filter:
        All women: null
        Without the largest district: district != 14
        Without the youngest: age > -10

effects:
  scenarios:
    type: prediction
    models: [additive, main]
    set:
      urban: [N, Y]
      mother: [no, yes]
      age: 0
    inference: simulation
  urban:
    label: Urban against rural
    type: difference
    from:
      urban: N
    to:
      urban: Y
    models: [within, robustness, main]
  children:
    label: Mothers against childless women
    type: difference
    models: main
    from:
      mother: no
    to:
      mother: yes
    set:
      age: [-10, -5, 0]
    inference: simulation
  widening:
    type: difference
    models: main
    from:
      mother: no
    to:
      mother: yes
    set:
      age: [-10, 0]
    compare: age
    inference: simulation

tables:
  shares:
    type: crosstab
    title: Use of contraception, by residence and number of living children
    variables: [urban, livch]
    show: [count, row]
  models:
    title: Models of contraceptive use
    models: [additive, main, within]
    measures: [n, clusters]

figures:
  ages:
    type: curve
    title: Predicted use over the life course
    models: main
    x: age
    by: mother
    at: observed
    percent: true
    ylabel: Probability of use
  scenarios:
    type: draws
    title: Simulated probabilities of use for four women of average age
    effect: scenarios
    percent: true
    xlabel: Probability of use
  children:
    type: draws
    title: Simulated first differences between mothers and childless women, at three ages
    effect: children
    percent: true
    vline: 0
    height: 2.6in
  robustness:
    type: specification_curve
    title: The urban–rural difference in 27 specifications
    effect: urban
    percent: true

report: |
  ## Two accounts

  One account of falling fertility stresses *supply and example*: clinics, schooling and new norms reach the towns
  first, so urban women should use contraception more whatever their families are like. Another stresses *demand*:
  couples turn to it once they have the children they want, so use should follow parenthood and age wherever they
  live. The two are not rivals, but they point to different policies, and they can be told apart.

  The data are {{ fit("n", "main") }} women from the Bangladesh Fertility Survey (Huq and Cleland 1990), of
  whom {{ (fit("events", "main") / fit("n", "main")) | percent(0) }} were using contraception. {{ ref("shares") }}
  gives both accounts some support. It also shows that the first child makes most of the difference, so the models
  contrast mothers with childless women.

  {{ table("shares") }}

  ## Model

  The probability that woman $i$ uses contraception is modelled as

  $$\operatorname{logit} p_i = \beta_0 + \beta_1 \text{urban}_i + \beta_2 \text{mother}_i + \beta_3 a_i + \beta_4 a_i^2
  + \beta_5 \text{mother}_i a_i ,$$

  where $a_i$ is her age, which the file gives in years from the sample's mean. Women in one district share clinics,
  field workers and neighbours, so all uncertainty is clustered by district.

  {{ table("models") }}

  With a square and an interaction, no coefficient in {{ ref("models") }} answers a question by itself. We therefore
  draw 10,000 sets of coefficients from their estimated sampling distribution and compute each quantity of interest
  from every draw. Whatever a scenario does not fix stays at each woman's own values, and the results are averaged.

  ## Four women

  {{ ref("scenarios") }} compares four women of average age. The childless villager has a probability of
  {{ effect("scenarios", "main", urban="N", mother="no") | percent(0) }}
  (95% interval {{ effect("scenarios", "main", urban="N", mother="no") | interval("percent", 0) }}) and the urban
  mother {{ effect("scenarios", "main", urban="Y", mother="yes") | percent(0) }}
  ({{ effect("scenarios", "main", urban="Y", mother="yes") | interval("percent", 0) }}). Between them, the rural mother
  ({{ effect("scenarios", "main", urban="N", mother="yes") | percent(0) }}) is ahead of the childless townswoman
  ({{ effect("scenarios", "main", urban="Y", mother="no") | percent(0) }}): at this age, parenthood counts for more than
  place. The additive model puts these two women level, because it spreads one average gap over all ages.

  {{ figure("scenarios") }}

  ## A gap that opens with age

  Use rises and then falls with age, but not on the same schedule for everyone ({{ ref("ages") }}). Among mothers it
  peaks a little past the average age. Among childless women it peaks earlier and lower, as it would if the young were
  waiting and the older ones hoping for a child.

  {{ figure("ages") }}

  Two bands do not tell how sure we can be of the gap between them; the first differences of
  {{ ref("children") }} do. Ten
  years below the average age, mothers are ahead by {{ effect("children", age=-10) | points(0) }}
  ({{ effect("children", age=-10) | interval("points", 0, unit=false) }}). At the average age the gap is
  {{ effect("children", age=0) | points(0) }} ({{ effect("children", age=0) | interval("points", 0, unit=false) }}). The second
  difference, which is the widening itself, is {{ effect("widening") | points(0) }}
  ({{ effect("widening") | interval("points", 0, unit=false) }}).

  {{ figure("children") }}

  ## Is it the town, or the region?

  Averaged over all women, the urban–rural difference is {{ effect("urban", "main") | points(0) }}
  ({{ effect("urban", "main") | interval("points", 0, unit=false) }}). Towns might simply lie in districts where everyone uses
  more contraception. Comparing women only within their own district, as the last column of {{ ref("models") }} does,
  leaves {{ effect("urban", "within") | points(0) }} ({{ effect("urban", "within") | interval("points", 0, unit=false) }}), so the
  region accounts for about a quarter of it. In {{ ref("robustness") }} the link and the controls hardly matter. The
  sample does: without the largest district the difference shrinks by about as much, and is still clear.

  {{ figure("robustness") }}

  ## What this does not show

  These are comparisons between women, not the effects of moving to a town or of having a child. The extract has no
  measure of schooling or wealth, and both go with urban residence. Past contraception also shapes who is a mother
  today. And a single survey cannot tell age from generation: the older women may use less because they are older,
  or because they married before contraception was at hand.
