data: ../../../specs/data/hmda.csv
models:
  jump:
    formula: deny ~ afam + pirat + I(pirat > 0.4)
  full:
    formula: deny ~ afam + pirat + lvrat + factor(mhist)
tables: {}
figures:
  curve: {type: curve, models: jump, x: pirat, by: afam, from: 0.1, to: 0.7, percent: true, vline: {at: 0.3, label: A line}}
  forest: {type: forest, models: full}
  diagnostics: {type: panels, figures: [{type: roc}, {type: calibration, models: full}]}
  mosaic: {type: mosaic, x: chist, width: 85mm}
