# One feature in 25 has a moderate effect, and the others have none.
features: 1000
samples: 50
effects: {useful: 0.04, kind: point, d: 0.5}
