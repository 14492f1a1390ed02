# A spike at 0 and normal laws of growing width, as ashr fits.
features: 1000
samples: 50
effects:
  kind: mixture
  probs: [0.63, 0.36, 0.01]
  parts:
    - {kind: point, d: 0}
    - {kind: norm, scale: 0.1}
    - {kind: norm, scale: 0.8}
