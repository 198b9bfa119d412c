"""The figures that Fidor & Sitarek 2021 print. Each score is MAE, f_u/d, f_u and f_d."""

SCORES = ("mae", "f_ud", "f_u", "f_d")

#: Sources in all, and selected.
TABLE_1 = {"bll": (31, 22), "fsrq": (118, 59), "other": (29, 7), "all": (178, 88)}

TABLE_2 = {
    ("ts", "direct", "source"): (0.798, 0.736, 0.658, 0.815),
    ("ts", "direct", "pooled"): (0.768, 0.740, 0.656, 0.823),
    ("ts", "differences", "source"): (0.878, 0.694, 0.791, 0.597),
    ("ts", "differences", "pooled"): (0.865, 0.718, 0.796, 0.640),
    ("flux", "direct", "source"): (0.372, 0.646, 0.552, 0.740),
    ("flux", "direct", "pooled"): (0.308, 0.649, 0.565, 0.734),
    ("flux", "differences", "source"): (0.306, 0.623, 0.744, 0.501),
    ("flux", "differences", "pooled"): (0.299, 0.641, 0.726, 0.555),
}

TABLE_3 = {
    ("ts", "direct", "fsrq"): (0.732, 0.741, 0.661, 0.821),
    ("ts", "direct", "bll"): (0.877, 0.731, 0.637, 0.827),
    ("ts", "direct", "other"): (0.688, 0.756, 0.683, 0.829),
    ("ts", "differences", "fsrq"): (0.836, 0.719, 0.795, 0.644),
    ("ts", "differences", "bll"): (0.940, 0.709, 0.795, 0.623),
    ("ts", "differences", "other"): (0.834, 0.724, 0.804, 0.645),
    ("flux", "direct", "fsrq"): (0.289, 0.636, 0.523, 0.751),
    ("flux", "direct", "bll"): (0.353, 0.691, 0.655, 0.728),
    ("flux", "direct", "other"): (0.346, 0.626, 0.522, 0.729),
    ("flux", "differences", "fsrq"): (0.279, 0.632, 0.700, 0.563),
    ("flux", "differences", "bll"): (0.344, 0.653, 0.811, 0.495),
    ("flux", "differences", "other"): (0.326, 0.607, 0.704, 0.511),
}

TABLE_4 = {
    ("direct", "reference"): TABLE_2["flux", "direct", "pooled"],
    ("direct", "no limits"): (0.298, 0.652, 0.639, 0.665),
    ("direct", "uncertainties"): (0.302, 0.653, 0.582, 0.725),
    ("direct", "uncertainties, no limits"): (0.298, 0.654, 0.627, 0.682),
    ("direct", "mlp 100"): (0.308, 0.657, 0.644, 0.669),
    ("differences", "reference"): TABLE_2["flux", "differences", "pooled"],
    ("differences", "no limits"): (0.304, 0.632, 0.713, 0.550),
    ("differences", "uncertainties"): (0.310, 0.617, 0.793, 0.441),
    ("differences", "uncertainties, no limits"): (0.307, 0.625, 0.727, 0.523),
    ("differences", "mlp 100"): (0.299, 0.646, 0.705, 0.587),
}

#: Appendix B.
R2 = {("direct", "mlp 100"): 0.454, ("differences", "mlp 100"): 0.244}
