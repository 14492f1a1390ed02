# The lasso's prior. As a `prior`, a law of effects also reaches Lemma 3.1 and Theorem 3.1.
prior: {kind: effects, n: 50, law: {kind: laplace, scale: 0.07071}}
m: 1
rho: 20
