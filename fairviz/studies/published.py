"""Numbers published by Wang, Zhang and Wong. They are shown beside our results, never in their place."""

from math import inf

MSE, GAP = "Test MSE", "Test gap"

# (process, norm) → measure → the mean and standard error of 50 replications at τ = 0.5.
TABLE_3 = {
    ("mean_shift", 1.0): {MSE: (1.5550, 0.0179), GAP: (1.0236, 0.0351)},
    ("mean_shift", 2.0): {MSE: (1.5493, 0.0178), GAP: (1.0700, 0.0341)},
    ("mean_shift", inf): {MSE: (1.3862, 0.0159), GAP: (2.4619, 0.0545)},
    ("tail_shift", 1.0): {MSE: (1.7159, 0.0204), GAP: (1.2659, 0.0394)},
    ("tail_shift", 2.0): {MSE: (1.7519, 0.0219), GAP: (1.3802, 0.0377)},
    ("tail_shift", inf): {MSE: (1.4192, 0.0147), GAP: (3.8044, 0.0743)},
}

# The rest come from one split each.
THREE_GROUPS_MSE = {0.0: 3.6678, 0.5: 1.7769, 1.0: 1.1359}  # by τ
THREE_GROUPS_SMALLEST_MOVE = 1.58
THREE_GROUPS_LARGEST_MOVE = 0.54
THREE_GROUPS_ONE_PAIR_FROM = 1 / 3  # given as "about"

# τ, or None for the unadjusted model → accuracy and test gap.
CLASSIFICATION = {None: (0.7667, 1.9300), 0.569: (0.7458, 1.2572), 0.0: (0.7017, 0.3226)}

ACS_ROWS = 207_019
ACS_R2 = 0.5817
ACS_PARITY_COST = 0.0078
ACS_GAP = {1.0: 0.1865, 2.0: 0.1900}  # by norm
ACS_LEAST_GAP_CUT = 0.9
ACS_COST_WON_BACK = {1.0: 0.616, 2.0: 0.614}  # by norm, at τ = 14/29

ACS_THREE_ROWS = 172_850
ACS_THREE_GAP = 0.2789
ACS_THREE_PARITY_GAP = 0.0817
ACS_THREE_PARITY_COST = 0.0099
ACS_THREE_WIDEST_PAIR = "Black against Asian"

RATE_SLOPE = -1.0  # a theorem, not a measurement
