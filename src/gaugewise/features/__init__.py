"""From a table's columns to a model's inputs: lags, transforms, season, oxygen saturation."""
