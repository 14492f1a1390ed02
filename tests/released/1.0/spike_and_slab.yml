# Nine blocks in ten are useless; the strength of the others is uncertain.
prior:
  kind: mixture
  probs: [0.9, 0.1]
  parts:
    - {kind: point, gamma2: 0}
    - {kind: gamma, a: 2, scale: 4}
m: 3                     # parameters in a block
rho: 2                   # blocks for each training sample in a class
n: 100                   # samples in each class, at which the strengths are stated
class_prior: [0.5, 0.5]
target_error: 0.2
effort: 1                # multiplies the number of simulated replicates
seed: 1
