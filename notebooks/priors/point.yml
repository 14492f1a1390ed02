# Every block is equally strong: the paper's Example, in the first setting of its Figure 1.
prior:
  kind: point
  gamma2: 1.8
m: 3
rho: 0.222
n: 36
