"""Tables of losses, policies and scores, as people save them."""

from insemb.sources.tabular.layouts import Layout
from insemb.sources.tabular.prices import PriceIndex, read_prices
from insemb.sources.tabular.table import Data, Table, read_table

__all__ = ["Data", "Layout", "PriceIndex", "Table", "read_prices", "read_table"]
