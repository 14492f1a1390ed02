# A few very strong blocks carry much of the distance between the classes.
prior:
  kind: lognorm
  s: 1.5
  scale: 1
m: 3
rho: 1
