# One feature in a hundred separates the classes; the others are noise.
prior:
  kind: discrete
  atoms: [0, 12]
  probs: [0.99, 0.01]
m: 1
rho: 50
