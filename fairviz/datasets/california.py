"""The dashboard's opening example, as a table for notebooks and the commands."""

import numpy as np
import pandas as pd

from fairviz.datasets.bundled import CALIFORNIA, load_bundled


def california_table() -> pd.DataFrame:
    """34,425 Californians at work, from the 2018 American Community Survey (US Census Bureau).

    Returns
    -------
    DataFrame
        With ``sex``, ``occupation``, ``income`` and a model's ``predicted_income``, in dollars.
    """
    data = load_bundled(CALIFORNIA, "Sex", segments="Occupation")
    assert data.segments is not None
    return pd.DataFrame(
        {
            "sex": np.array(data.groups.names)[data.groups.codes],
            "occupation": np.array(data.segments.names)[data.segments.codes],
            "income": data.outcomes,
            "predicted_income": data.scores,
        }
    )
