# Every feature has the same small effect, as in the paper's Example.
features: 1000
samples: 50
effects: {kind: point, d: 0.1}
