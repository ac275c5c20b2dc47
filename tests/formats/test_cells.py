import pytest

from genel.formats.cells import as_text


@pytest.mark.parametrize("cell", ["=1+1", " =A1", "\t=A1", "+A1", "-2+3", "@SUM(A1)", "-cmd|' /C calc'!A0", "-E5"])
def test_a_formula_is_marked_as_text_once(cell):
    assert as_text(cell) == as_text(as_text(cell)) == f"'{cell}"


@pytest.mark.parametrize("cell", ["", "007", "a=b", "-", "-5", "+1.5e-3", "-1.234,50 €", "-3%", "+44 20 7946 0958"])
def test_other_cells_are_left_alone(cell):
    assert as_text(cell) == cell
