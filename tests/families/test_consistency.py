import numpy as np
import pytest

import weightedbn as wbn


class Bernoulli(wbn.Family):
    def __init__(self, p=0.5):
        self.centre = np.array([p])

    def natural(self, theta):
        return np.log(theta / (1 - theta)), -np.log(1 - theta[..., 0])

    def moments(self, theta):
        return theta, (theta * (1 - theta))[..., None]

    def information(self):
        return 1 / (self.centre * (1 - self.centre))[:, None]

    def draw(self, theta, rng):
        return 1.0 * (rng.random(theta.shape) < theta)

    def draw_average(self, theta, n, rng):
        return rng.binomial(n, theta) / n


def own(kind, **methods):
    """A user's subclass, which the library does not take on trust."""
    return type("Mine", (kind,), methods)


def scores(family, n=1000, seed=0):
    return wbn.simulate_scores([0], family=family, n=n, replicates=2, seed=seed)


@pytest.mark.parametrize(
    ("family", "n"),
    [
        *((Bernoulli(p), 10**12) for p in (0.5, 0.1, 1e-3, 1e-4, 1e-5, 1e-8, 1 - 1e-6)),
        *((own(wbn.Poisson)(mean), 10**9) for mean in (1e-6, 1e-4, 0.01, 0.1, 5, 1e4)),
        (own(wbn.Poisson)(1e9), 20),
        *((own(wbn.Gamma)(shape), 20) for shape in (0.05, 0.3, 3, 500)),
        (own(wbn.Normal)(), 2),
        (own(wbn.Exponential)(), 2),
        (own(wbn.GaussianMean)(3, np.diag([1e-8, 1, 1e8])), 20),
        (own(wbn.GaussianMean)(100), 20),
    ],
    ids=repr,
)
def test_a_right_family_passes_however_extreme(family, n):
    assert np.isfinite(scores(family, n)).all()


def times(kind, method, factor):
    return own(kind, **{method: lambda *arguments: factor * getattr(kind, method)(*arguments)})


def moments_times(kind, mean=1, covariance=1):
    def moments(self, theta):
        right = kind.moments(self, theta)
        return mean * right[0], covariance * right[1]

    return own(kind, moments=moments)


@pytest.mark.parametrize("kind", [Bernoulli, wbn.Exponential, wbn.Poisson, wbn.Normal])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda kind: times(kind, "information", 1.01), "`information` is 1.01 times"),
        (lambda kind: times(kind, "information", 2e-6), "`information` is .*e-06 times"),
        (lambda kind: times(kind, "information", -1), "`information` must be positive"),
        (lambda kind: times(kind, "fit", 1.01), "`fit` gives"),
        (lambda kind: times(kind, "draw", 1.25), "`draw` lacks the mean"),
        (lambda kind: times(kind, "draw_average", 1.02), r"`draw_average` \(n = 1000\) lacks"),
        (lambda kind: moments_times(kind, mean=1.01), "mean of T from `moments`"),
        (lambda kind: moments_times(kind, covariance=1.01), "covariance from `moments`"),
        (lambda kind: own(kind, information=lambda self: np.ones(1)), "`information` has shape"),
    ],
)
def test_a_wrong_method_is_named(kind, spoil, cause):
    with pytest.raises(ValueError, match=f"Mine family is inconsistent: .*{cause}"):
        scores(spoil(kind)())


@pytest.mark.parametrize(
    ("family", "cause"),
    [
        # Each of these is right at the centre, or right on average.
        (own(wbn.Exponential, fit=wbn.Family.fit), "`fit`"),
        (own(wbn.Exponential, draw=lambda self, theta, rng: rng.exponential(theta)), "`draw`"),
        (own(wbn.Exponential, natural=lambda self, theta: (-theta, 1 - theta[..., 0])), "natural"),
        (
            own(wbn.GaussianMean, draw=lambda self, theta, rng: rng.normal(theta, 0.8)),
            "`draw` has 0.6. times the variance",
        ),
        (
            own(Bernoulli, draw_average=lambda self, theta, n, rng: self.draw(theta, rng)),
            "`draw_average`",
        ),
        (
            own(wbn.Poisson, divergence=lambda *pair: wbn.Family.divergence(*pair) / 2),
            "`divergence`",
        ),
        (own(wbn.Poisson, linear_moments=lambda self, theta, slope: (0, 1)), "`linear_moments`"),
    ],
)
def test_a_subtle_fault_is_named(family, cause):
    with pytest.raises(ValueError, match=cause):
        wbn.simulate({"unit": wbn.unit_weight}, [1], family=family(), n=50, replicates=2, seed=0)


def test_the_check_leaves_the_users_generator_alone():
    checked = scores(own(wbn.Poisson)(), seed=np.random.default_rng(3))
    np.testing.assert_array_equal(checked, scores(wbn.Poisson(), seed=np.random.default_rng(3)))
