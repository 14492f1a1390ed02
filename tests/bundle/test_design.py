import pytest
from scipy import stats

from weightedbn import Prior
from weightedbn.bundle.design import largest_size


@pytest.mark.parametrize("strong", [Prior.point(50), Prior.from_scipy(stats.uniform(0, 50 / 0.99))])
def test_a_rare_strong_part_bounds_the_sample_sizes_tried(strong):
    prior = Prior.mixture([Prior.point(0), strong], [1 - 1e-5, 1e-5])
    most = largest_size(prior, 100)
    assert most == pytest.approx(100 * 2e4 / 50, abs=1)
    assert prior.scaled(most / 100).mean == pytest.approx(prior.mean * most / 100)
