"""The look of every figure."""

import matplotlib as mpl
import matplotlib.pyplot as plt

# Okabe and Ito's colour-blind-safe palette.
BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#666666"


def use_style() -> None:
    """Set sizes for a page 6.5 inches wide, and make saved bytes repeatable."""
    mpl.rcdefaults()
    mpl.use("agg")
    mpl.rc("figure", figsize=(7.0, 2.8))
    mpl.rc("figure.constrained_layout", use=True)
    mpl.rc("font", family="STIXGeneral", size=10.5)
    mpl.rc("mathtext", fontset="stix")
    mpl.rc("axes", titlesize=10.5, titlelocation="left", linewidth=0.7)
    mpl.rc("axes", prop_cycle=plt.cycler(color=[BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY]))
    mpl.rc("axes.spines", top=False, right=False)
    mpl.rc("lines", linewidth=1.4, markersize=4)
    mpl.rc("legend", frameon=False, fontsize=9.5, handlelength=1.8, labelspacing=0.3)
    mpl.rc("errorbar", capsize=2)
    mpl.rc("svg", hashsalt="weightedbn")
