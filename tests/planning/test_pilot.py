import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import weightedbn as wbn
from weightedbn.planning.confidence import EffectLikelihood
from weightedbn.planning.plan import Plan
from weightedbn.planning.validation import CrossValidation, forecast

LABELS = np.repeat(["b", "a"], 20)


def table(seed, useful=30, d=1.0, shared=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 300)) + shared * rng.normal(size=(40, 1))
    X[:20, :useful] += d
    return X


def test_heavy_tailed_noise_is_no_signal():
    rng = np.random.default_rng(1)
    pilots = [wbn.Pilot.from_t(rng.standard_t(18, 8000), 10) for _ in range(10)]
    quiet = [pilot for pilot in pilots if not pilot.has_signal]
    assert len(quiet) >= 9
    assert quiet[0].risk_bound((40, 120)) == quiet[0].study.risk((40, 120)) == 0.25
    assert quiet[0].sample_size(0.4) is None


def test_the_estimate_recovers_the_effects_of_a_large_pilot():
    rng = np.random.default_rng(2)
    t = stats.nct.rvs(38, np.repeat([0, 0.9 * 7.5**0.5], [45_000, 5_000]) + 1e-9, random_state=rng)
    pilot = wbn.Pilot.from_t(t, (10, 30))
    assert pilot.study.prior(2).mean == pytest.approx(0.1 * 0.9**2, rel=0.06)


def test_the_cautious_law_is_no_better_than_the_worst_law_with_one_effect():
    t = stats.nct.rvs(38, np.repeat([1e-9, 3], [900, 100]), random_state=3)
    pilot = wbn.Pilot.from_t(t, 20)

    def log_likelihood(share, delta):
        useful = stats.ncf.pdf(t**2, 1, 38, delta**2)
        return np.log((1 - share) * stats.f.pdf(t**2, 1, 38) + share * useful).sum()

    best = optimize.minimize(lambda x: -log_likelihood(*x), [0.1, 3], method="Nelder-Mead")
    share, delta = best.x
    edge = optimize.brentq(lambda s: -best.fun - log_likelihood(s, delta) - 0.5, 0.01, share)
    assert pilot.risk_bound(8) > wbn.Study(1000, delta / 10**0.5, edge).risk(8)
    assert pilot.risk_bound(8) < wbn.Study(1000, delta / 10**0.5, share / 2).risk(8)


def test_binning_leaves_the_evidence_of_an_outlier_as_it_is():
    t = np.r_[stats.t.ppf((np.arange(1000) + 0.5) / 1000, 38), 6]
    likelihood = EffectLikelihood(t, 38, largest=50)
    densities = stats.ncf.pdf(t[:, None] ** 2, 1, 38, likelihood.noncentralities**2 + 1e-12)
    unbinned = 2 * np.log(densities @ likelihood.likeliest() / densities[:, 0]).sum()
    assert likelihood.evidence == pytest.approx(unbinned, abs=0.5)


def test_the_bound_falls_with_samples_rises_with_confidence_and_gives_the_size():
    t = stats.ttest_ind(*np.split(table(4), 2)).statistic
    pilot = wbn.Pilot.from_t(t, 20)
    size = pilot.sample_size(0.05)
    assert pilot.study.risk(size) < pilot.risk_bound(size) <= 0.05 < pilot.risk_bound(size - 1)
    assert wbn.Pilot.from_t(t, 20, confidence=0.99).risk_bound(size) > pilot.risk_bound(size)
    assert pilot.sample_size(1e-6) is None


@pytest.mark.parametrize("t", [[0.0], [40.0] * 5, np.zeros(1000)])
@pytest.mark.parametrize("samples", [3, (10, 1000)])
def test_statistics_that_are_all_alike_promise_nothing(t, samples):
    assert wbn.Pilot.from_t(t, samples).risk_bound(30) == 0.5


def test_one_huge_statistic_counts_as_a_lucky_draw():
    # The share p of perfect markers has the likelihood p(1 − p)². A study without one must guess.
    edge = optimize.brentq(lambda p: 2 * np.log(4 / 27 / (p * (1 - p) ** 2)) - 3.841, 1e-6, 1 / 3)
    pilot = wbn.Pilot.from_t([1e300, 0, -0.1], (10, 1000))
    assert pilot.risk_bound(30) == pytest.approx((1 - edge) ** 3 / 2, abs=0.005)


NOISE = np.random.default_rng(2).standard_t(28, size=5000)


@pytest.mark.parametrize(
    "t",
    [NOISE**2, NOISE[abs(NOISE) > 1], NOISE[NOISE > 2.05], np.sort(NOISE)[-10:]],
    ids=["F", "mildly filtered", "significant", "top ten"],
)
def test_other_statistics_and_filtered_tables_are_doubted(t):
    pilot = wbn.Pilot.from_t(t, 15)
    assert "such as F" in pilot.doubts[0]
    assert Plan(pilot, target_error=0.05).answer == (None, 0.5, "best case")


@pytest.mark.parametrize("shift", [0, 1, 2.5])
def test_absolute_values_and_dense_effects_are_not_doubted(shift):
    assert not wbn.Pilot.from_t(abs(stats.nct.rvs(28, shift, size=300, random_state=1)), 15).doubts


@pytest.mark.parametrize("df", [9.4, np.inf])
def test_df_recovers_the_effects_of_moderated_and_z_statistics(df):
    rng = np.random.default_rng(3)
    z = rng.normal(np.repeat([0, 3], [36_000, 4_000]))
    t = z if np.isinf(df) else z / np.sqrt(rng.chisquare(df, z.size) / df)
    assert wbn.Pilot.from_t(t, 3, df=df).study.prior(3).mean == pytest.approx(0.9, rel=0.05)
    assert wbn.Pilot.from_t(t, 3).study.prior(3).mean < 0.6


def test_a_best_case_never_shrinks_a_class():
    t = stats.nct.rvs(70, np.repeat([1e-9, 5], [1500, 500]), random_state=4)
    plan = Plan(wbn.Pilot.from_t(t, (47, 25)), samples=(30, 60), target_error=0.1)
    assert plan.sample_size == (2, 4)
    assert (plan.answer.samples, plan.answer.basis) == ((47, 94), "best case")


def test_sparse_counts_are_doubted_and_dense_normal_effects_are_not():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [8, 40])
    counts = wbn.Pilot.from_data(rng.poisson(rng.gamma(0.3, 0.3, 2000), (48, 2000)), y)
    assert "far from normal" in counts.doubts[-1]
    assert not wbn.Pilot.from_data(rng.normal(y[:, None], size=(48, 2000)), y).doubts


def test_a_column_that_separates_the_classes_is_named_unless_chance_explains_it():
    X = pd.DataFrame(table(5, useful=0)).add_prefix("g").assign(visit=np.arange(40.0) ** 2)
    X.loc[[0, 39], "visit"] = np.nan
    assert "column: 'visit'." in wbn.Pilot.from_data(X, LABELS).doubts[0]
    assert "visit" not in " ".join(wbn.Pilot.from_data(X[15:25], LABELS[15:25]).doubts)


def test_the_forecast_by_hand():
    point = CrossValidation((10, 10), np.array([[1] * 4 + [-1] * 8]), np.ones((1, 12)))
    gain = np.sqrt((1 + 20 / 10) / (1 + 20 / 36))
    found = forecast(point, 36, (0.5, 0.5), 0.9)
    assert found.value == pytest.approx(stats.norm.cdf(gain * stats.norm.ppf(4.5 / 25)))
    later = forecast(point, 36, (0.5, 0.5), 0.9, growth=2)
    assert later.value == pytest.approx(found.value)
    assert found.lower < later.lower < found.value < later.upper < found.upper

    margin = -stats.norm.ppf(found.value)
    best_cut = optimize.minimize_scalar(
        lambda cut: stats.norm.cdf([cut - margin, -cut - margin]) @ [0.2, 0.8], (-1, 1)
    )
    assert forecast(point, 36, (0.2, 0.8), 0.9).value == pytest.approx(best_cut.fun)


def test_a_classifier_that_guesses_is_forecast_to_go_on_guessing():
    point = CrossValidation((10, 10), np.ones((1, 12)), np.ones((1, 12)))
    assert forecast(point, 36, (0.5, 0.5), 0.9).value == 0.5
    assert forecast(point, 36, (0.2, 0.8), 0.9).value == 0.2


def test_a_doubted_pilot_gets_a_forecast_for_the_cv_classifier_and_no_formula():
    # A common factor swamps the plain classifier, and the CV classifier removes it.
    pilot = wbn.Pilot.from_data(table(7, useful=150, d=1.5, shared=3), LABELS)
    assert pilot.cv_curve[-1].risk((0.5, 0.5)) < 0.1 < pilot.learning_curve[-1].risk((0.5, 0.5))
    saved = Plan(pilot, samples=500, target_error=0.1).results()
    value = pilot.forecast(60).value
    assert saved["recommended"] == {"samples": None, "risk": value, "basis": "forecast"}
    assert saved["forecast"]["samples"] == (60, 60) and 0 < value < 0.1
    assert saved["risk"]["optimal"] is saved["least_risk"] is None
    with pytest.raises(ValueError, match=r"3 times the pilot's size, here \(60, 60\)"):
        pilot.forecast(61)


def test_one_strength_everywhere_is_found():
    t = stats.nct.rvs(18, 2, size=20_000, random_state=5)
    likelihood = EffectLikelihood(t, 18, largest=50)
    assert likelihood.likeliest() @ likelihood.noncentralities == pytest.approx(2, abs=0.04)


def test_independent_rows_give_scipys_statistics_and_no_doubt():
    X = table(6) * np.geomspace(1e-100, 1e100, 300)
    pilot = wbn.Pilot.from_data(np.c_[X, np.full(40, 0.3), np.full(40, np.nan)], LABELS)
    assert pilot.t == pytest.approx(stats.ttest_ind(X[20:], X[:20]).statistic)
    assert pilot.classes == ["a", "b"] and not pilot.doubts
    assert pilot.correlation.inflation == pytest.approx(1, abs=4 * pilot.correlation.se)
    assert pilot.sample_size(0.1) is not None


def test_correlated_rows_fall_back_on_cross_validation():
    X = table(7, useful=300, d=3, shared=1.5)
    pilot = wbn.Pilot.from_data(X, LABELS)
    measured = pilot.learning_curve[-1].risk((0.5, 0.5))
    assert len(pilot.doubts) == 2
    assert pilot.formula_bound(500) < measured / 10 < measured < pilot.risk_bound(500)
    assert pilot.risk_bound(2) == 0.5
    assert pilot.sample_size(0.45) is None


def test_missing_values_make_no_signal_of_noise():
    X = table(8, useful=0)
    X[:20][np.random.default_rng(0).random((20, 300)) < 0.5] = np.nan
    assert not wbn.Pilot.from_data(X + 5, LABELS).has_signal


def test_the_limits_are_clopper_and_pearsons():
    point = CrossValidation((8, 8), np.array([[1] * 3 + [-1] * 7]), np.ones((1, 10)))
    exact = stats.binomtest(3, 20).proportion_ci(0.8)
    assert point.errors((0.5, 0.5)) == (0.3, 0)
    assert point.errors((0.9, 0.1)) == (0, 1)
    assert point.limits((0.5, 0.5), 0.9) == pytest.approx(exact)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wbn.Pilot.from_t([1, np.nan], 10), r"t\[1\] is nan"),
        (lambda: wbn.Pilot.from_t([[1, 2]], 10), "shape"),
        (lambda: wbn.Pilot.from_t([1, 2], (10, 2)), "from 3"),
        (lambda: wbn.Pilot.from_t([1, 2], 10, confidence=90), "confidence"),
        (lambda: wbn.Pilot.from_t([1, 2], 10, df=np.nan), "df must be"),
        (lambda: wbn.Pilot.from_t([1, 2], 10).forecast(20), "needs the pilot's rows"),
        (lambda: wbn.Pilot.from_data(table(0).T, LABELS), "numbers of samples"),
        (lambda: wbn.Pilot.from_data(table(0), np.arange(40) % 3), "two classes"),
        (lambda: wbn.Pilot.from_data(np.ones((40, 2)), LABELS), "no feature varies"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
