# Defaults for every spec of this project. A spec's own keys override them. The file is optional.
level: 0.95 # of every interval
sample: per_model # or `common`: the rows complete for every model
seed: 1 # fixes everything random

# defaults: # model keys that apply to every model
#   se: HC3
#   convention: stata

# history:
#   max_move: 2 # fail a build that moves an estimate by more than two standard errors

# theme: # of reports and their figures; its files lie in this folder
#   colours: ["#9b1b30", teal]
#   font: [Lato-Regular.ttf, Lato-Bold.ttf, Lato-Italic.ttf]
#   logo: logo.png
