from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

import weightedbn as wbn

EXPLORER = Path("report/html/explorer.html")
SLIDERS = ["features", "useful", "d", "samples"]


@pytest.mark.parametrize("seed", range(4))
def test_the_keyboard_reaches_the_librarys_values(visit, seed):
    page = visit(EXPLORER)
    rng = np.random.default_rng(seed)
    page.focus(f"#{SLIDERS[0]}")
    for name in SLIDERS:
        assert page.evaluate("document.activeElement.id") == name
        for key in ["Home", *["ArrowRight"] * rng.integers(4), "Tab"]:
            page.keyboard.press(key)

    # The page's own study file says what the numbers should be.
    file = YAML(typ="safe").load(page.inner_text("#study-file"))
    n, useful, d = file["samples"], file["effects"]["useful"], file["effects"]["d"]
    H = wbn.Prior.discrete([0, n * d**2 / 2], [1 - useful, useful])
    weights = {"unit": wbn.unit_weight, "optimal": wbn.optimal_weight(H, 1)}
    for rule, weight in weights.items():
        risk = wbn.exact_risk(weight, H, 1, n, file["features"])
        expected = f"{risk:.1%}" if risk >= 0.0005 else "under 0.05%"
        assert page.inner_text(f"#risk-{rule}") == expected

    points = page.get_attribute("#weight .optimal", "points").split()
    heights = np.array([float(point.split(",")[1]) for point in points])
    at_one = float(page.get_attribute("#weight .unit", "d").split()[1].split("H")[0])
    at_zero = page.evaluate("PLOT.bottom")
    drawn = (at_zero - heights) / (at_zero - at_one)
    z = np.array(page.evaluate("explorerGrid.z"))
    np.testing.assert_allclose(drawn, weights["optimal"](z**2), atol=1e-4)


def test_it_loads_under_two_megabytes(visit):
    page = visit(EXPLORER)
    loaded = []
    page.on("request", lambda request: loaded.append(request))
    page.reload()
    assert any("explorer-grid" in request.url for request in loaded)
    assert sum(len(request.response().body()) for request in loaded) < 2e6


def test_each_slider_has_a_name_and_says_its_value(visit):
    page = visit(EXPLORER)
    for name in ["Features", "Share that are useful", "Their effect size", "Samples in each class"]:
        assert page.get_by_role("slider", name=name).count() == 1
    assert page.get_attribute("#features", "aria-valuetext") == "10,000"


def test_the_numbers_follow_the_sliders_after_back(visit):
    page = visit(EXPLORER)
    page.press("#features", "Home")
    page.goto(EXPLORER.with_name("index.html").resolve().as_uri())
    page.go_back()
    assert page.input_value("#features") == "0"
    assert page.inner_text("#study-file").startswith("features: 500\n")


def test_the_button_copies_the_study_file(visit):
    page = visit(EXPLORER, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the file").click()
    page.get_by_text("Copied.").wait_for()
    assert page.evaluate("navigator.clipboard.readText()").strip() == page.inner_text("#study-file")
