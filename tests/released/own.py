"""A user's own problem and method. The stored runs hold a hash of this code, so it must not be edited."""

import numpy as np

import dal_wild as dw


def deflection(x):
    return x[:, 0] * x[:, 1] ** 3 / 3


def outermost(context):
    return np.argsort(-np.abs(context.pool).sum(axis=1))[: context.k]


beam = dw.Problem("beam", deflection, {"load": (0, 10), "length": (0.5, 2)})
