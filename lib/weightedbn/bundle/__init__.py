"""The notebooks' and the report's machinery. It needs the `notebooks` and `report` extras."""
