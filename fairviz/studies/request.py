"""What a caller may choose about a study."""

import hashlib
from dataclasses import dataclass

import pandas as pd
from propcache import cached_property

from fairviz.studies.trials import FIRST_SEED


@dataclass(frozen=True, eq=False)
class CensusTable:
    """Person records, as ``read_census_file`` gives them."""

    title: str
    frame: pd.DataFrame

    @cached_property
    def fingerprint(self) -> str:
        """Depends on every cell, so that only someone with the same records finds their results."""
        digest = hashlib.sha256(repr(list(self.frame.columns)).encode())
        digest.update(pd.util.hash_pandas_object(self.frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()


@dataclass(frozen=True)
class Request:
    quick: bool = False
    census: CensusTable | None = None

    def seeds(self, full: int, quick: int) -> range:
        """Every study counts up from the paper's seed, so a full run reuses a quick run's work."""
        return range(FIRST_SEED, FIRST_SEED + (quick if self.quick else full))
