"""Fitting Gaussian mixtures. Read `em.py` first, then `sweep.py` and `iterate.py`.

Shapes use N for points, D for dimensions, K for components and S for starts that run side by side.
"""
