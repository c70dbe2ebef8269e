title: Who got off the Titanic?
subtitle: From a table of counts to sentences that can be printed
abstract: |
  Of the {{ fit("n", "sex") }} people counted aboard, {{ fit("events", "sex") }} lived. “Women and children first”
  was real: {{ stat("by_sex", "row", "Sex", "Female", by="Yes") | percent(0) }} of women and girls survived, against
  {{ stat("by_sex", "row", "Sex", "Male", by="Yes") | percent(0) }} of men and boys. But it did not reach every deck
  alike. Nearly every woman in first class was saved, and fewer than half of those in third. This memo works up from
  the counts, and says at each step what a story can safely claim.

data:
  path: data/titanic_counts.csv
  variables:
    Survived:
      label: Survived
    Sex:
      reference: Male
    Class:
      levels: [3rd, 2nd, 1st, Crew]
      labels:
        1st: First
        2nd: Second
        3rd: Third

# Each row of the file stands for `Freq` people.
defaults:
  weights:
    column: Freq
    type: frequency

models:
  sex:
    label: Sex alone
    formula: Survived ~ Sex
  all:
    label: With class and age
    extends: sex
    add: Class + Age
  decks:
    label: Sex within class
    extends: all
    add: Sex:Class

effects:
  gap:
    type: difference
    models: sex
    from:
      Sex: Male
    to:
      Sex: Female
  times:
    type: difference
    measure: ratio
    models: sex
    from:
      Sex: Male
    to:
      Sex: Female
  odds:
    type: odds_ratio
    models: [sex, all]
  changes:
    type: marginal
    models: all
  adults:
    type: prediction
    models: decks
    set:
      Class: [1st, 2nd, 3rd, Crew]
      Sex: [Male, Female]
      Age: Adult
  advantage:
    type: marginal
    models: decks
    variables: Sex
    set:
      Class: [1st, 3rd]
      Age: Adult

tests:
  same_on_all_decks:
    type: lr
    models: decks
    against: all

tables:
  by_sex:
    type: crosstab
    title: Survival by sex, as counts, shares and odds
    variables: Sex
    show: [count, row, odds, odds_ratio]
  by_class:
    type: crosstab
    title: Survival by class and by age
    variables: [Class, Age]
    show: [count, row]
  model:
    title: One model, read two ways
    models: all
    show: [odds, changes]
    statistic: ci
    stars: false
    digits: 2
    references: true
    measures: [n, events]

figures:
  everyone:
    type: mosaic
    title: Everyone aboard, by class and sex
    x: Class
    by: Sex
  adults:
    type: effect
    title: An adult’s chance of survival
    effect: adults
    by: Sex
    percent: true
    digits: 0
    xlim: [0, 1]
    xlabel: Chance of survival

report: |
  ## Start with the counts

  The British Board of Trade's inquiry sorted those aboard by sex, age and class, and by whether they lived.[^source]
  That is all this memo has to work with: no names, no cabins and no lifeboat lists.

  {{ ref("by_sex") }} needs no model. Of {{ stat("by_sex", "count", "Sex", "Female") }} women and girls,
  {{ stat("by_sex", "count", "Sex", "Female", by="Yes") }} survived; of {{ stat("by_sex", "count", "Sex", "Male") }}
  men and boys, {{ stat("by_sex", "count", "Sex", "Male", by="Yes") }} did. More men than women were saved, then, but
  only because there were so many more of them. Shares are what can be compared.

  {{ table("by_sex") }}

  ## One gap, three numbers

  There are three honest ways to set the two shares side by side, and they do not sound alike.

  1. **Subtract them.** A woman's chance of survival was {{ effect("gap") | points(0) }} higher than a man's.
  2. **Divide them.** A woman was {{ effect("times") | number(1) }} times as likely to survive.
  3. **Divide the odds.** Odds are survivors per death: {{ stat("by_sex", "odds", "Sex", "Female") | number(2) }}
     among women and {{ stat("by_sex", "odds", "Sex", "Male") | number(2) }} among men. A woman's odds were
     {{ effect("odds", "sex", "Sex[Female]") | number(0) }} times a man's.

  A logistic regression reports the third, and it is the one most often misquoted.

  > [!WARNING]
  > Do not write “women were {{ effect("odds", "sex", "Sex[Female]") | number(0) }} times as likely to survive”. One man in five
  > survived, so nobody could have been more than about five times as likely. An odds ratio is close to “times as
  > likely” only when the outcome is rare in both groups.

  ## The crew did better than it seems

  {{ ref("by_class") }} appears to put the crew at the bottom, with
  {{ stat("by_class", "row", "Class", "Crew", by="Yes") | percent(0) }} surviving against
  {{ stat("by_class", "row", "Class", "3rd", by="Yes") | percent(0) }} in third class.

  {{ table("by_class") }}

  But the crew were almost all men, and men died. {{ ref("everyone") }} splits each class by sex, and the order
  turns round: the crew's men did better than the men in third class, and the crew's women far better than the women
  there. A comparison of totals mostly compares who was in each group. This is the reason to fit a model at all.

  {{ figure("everyone") }}

  ## Comparing like with like

  The model in {{ ref("model") }} compares people who were alike in the other two respects. Its first column has the
  odds ratios. The second turns them into changes in the chance of survival, averaged over everyone aboard, which is
  what readers understand: 0.10 there means ten percentage points.

  {{ table("model") }}

  Among people of the same sex and age group, the chance of survival was
  {{ effect("changes", term="Class[1st]") | points(0) }} higher in first class than in third, and
  {{ effect("changes", term="Class[Crew]") | points(0) }} higher in the crew. Children's chances were
  {{ effect("changes", term="Age[Child]") | points(0) }} better than adults'.

  ## Women first, but not equally

  That model assumes that being a woman multiplied the odds by the same amount on every deck. The data say
  otherwise ({{ test("same_on_all_decks") | p }}), so {{ ref("adults") }} lets each class have its own gap.

  {{ figure("adults") }}

  In first class, a woman's chance exceeded a man's by {{ effect("advantage", Class="1st") | points(0) }}. In third
  class the gap was {{ effect("advantage", Class="3rd") | points(0) }}. The model gives a woman there a
  {{ effect("adults", Class="3rd", Sex="Female") | percent(0) }} chance, not far above the
  {{ effect("adults", Class="1st", Sex="Male") | percent(0) }} of a man in first.

  ## Ready to print

  > [!TIP]
  > “Nearly three in four women and girls aboard survived, against about one in five men and boys.”
  >
  > “Women and girls were about {{ effect("times") | number(1) }} times as likely to survive as men and boys.”
  >
  > “Even among people of the same sex and age group, the chance of survival was about
  > {{ effect("changes", term="Class[1st]") | points(0) }} higher in first class than in third.”

  For a methods box, with the uncertainty spelt out: {{ sentence("changes", term="Age[Child]") }}

  None of this says *why*. The distance from a cabin to the boat deck, the language that a passenger spoke and the
  conduct of the stewards all differed by class, and the table records none of them. And since it counts everyone
  aboard, the intervals are no margin of sampling error. They show how much luck alone could move such figures.

  [^source]: As tabulated by Dawson (1995). Sources differ slightly on how many were aboard, so credit these figures
      to the inquiry.
