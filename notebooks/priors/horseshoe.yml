# d = scale × |Cauchy| × normal. Its variance is infinite, so the paper's limits do not exist.
features: 1000
samples: 50
effects: {kind: horseshoe, scale: 0.003}
