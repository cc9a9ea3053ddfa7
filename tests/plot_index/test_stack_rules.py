"""The rules that name the operations of stacks have one source."""

import sys

from conftest import ROOT


def test_the_table_in_c_is_up_to_date(rls):
    written = rls(sys.executable, ROOT / "cmake/stack_rules.py").stdout
    kept = (ROOT / "plot_index/model/stack-rules.inc").read_text()
    assert kept == written, "run: python cmake/stack_rules.py > plot_index/model/stack-rules.inc"
