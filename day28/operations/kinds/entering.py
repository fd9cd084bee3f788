"""What is typed for a result. A cement's goes into its sample's row; a concrete's is a test of its own."""

from day28.domain.columns import AGE, STRENGTH, Kind

TEST_COLUMNS: dict[Kind, tuple[str, ...]] = {"cement": (), "concrete": (AGE, STRENGTH)}
"""The columns in which the rows of one sample differ. Without any, a sample has one row."""
