# Many weak blocks and some strong ones. Only `prior` is required.
prior:
  kind: gamma
  a: 0.3
  scale: 10
