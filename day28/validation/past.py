"""What is known of a site when a load is planned."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from day28.domain.reading import Reading
from day28.storage.saves import Save
from day28.validation.extracts import Extract
from day28.validation.record import Record


@dataclass(frozen=True)
class Past:
    """`held` are the cells of earlier questions, each with its `topic`, `load_id` and whether it is `open`.

    `failures` takes the keys of stored samples, and gives those of their cells that miss a limit.
    """

    record: Record
    held: pd.DataFrame
    reading: Reading
    failures: Callable[[np.ndarray], pd.DataFrame]
    saves: Sequence[Save] = ()
    partial_loads: Collection[int] = ()
    # The loads of files that had this file's name.
    namesakes: Collection[int] = ()
    # Another site that holds this very file.
    loaded_at_site: str | None = None
    # The columns that the user has just told day28 to read in another way.
    reread: Collection[str] = ()
    # The site had no sample before the files that are being loaded together.
    is_founding: bool = False
    # For a batch from a LIMS, and the stored samples that it stands for.
    extract: Extract | None = None
    stood_for: Sequence[int] = ()
