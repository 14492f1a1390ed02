# Every feature has some effect, and a few have a large one.
features: 1000
samples: 50
effects: {kind: t, df: 3, scale: 0.05774}
