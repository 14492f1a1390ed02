features: 3000
samples: [30, 60]
effects: {useful: 0.03, kind: norm, scale: 0.4}
target_error: 0.1
