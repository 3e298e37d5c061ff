"""A patch series: the commits that a branch carries on top of an upstream."""
