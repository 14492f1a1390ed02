"""`make test` copies this beside the notebooks that nbval checks."""


def pytest_collectstart(collector):
    # Warnings differ between machines, and the runner leaves them out of the notebooks.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr",)
