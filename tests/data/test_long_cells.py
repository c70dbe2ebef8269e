"""Cells beyond the limit of Python's csv module."""

import csv

from binreg.data.readers import open_table
from binreg.spec.data import DataFile


def test_a_long_cell_is_read_and_the_limit_of_the_process_stays(tmp_path):
    before = csv.field_size_limit()
    (tmp_path / "d.csv").write_text(f"y,text\n1,{'a' * 200_000}\n0,b\n")
    assert list(open_table(DataFile(path="d.csv"), tmp_path).names) == ["y", "text"]
    assert csv.field_size_limit() == before < 200_000
