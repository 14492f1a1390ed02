# One feature in 25 has a normally distributed effect, and the others have none.
features: 1000
samples: 50
effects: {useful: 0.04, kind: norm, scale: 0.5}
