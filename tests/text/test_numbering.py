import numpy as np

from msc_lib.text.numbering import intern, renumber


def test_hashes_are_numbered_in_order_of_appearance_while_the_table_grows():
    hashes = np.random.default_rng(0).integers(70_000, size=150_000).astype(np.uint64)
    number, first = intern(hashes)
    np.testing.assert_array_equal(first, np.sort(np.unique(hashes, return_index=True)[1]))
    np.testing.assert_array_equal(hashes[first][number], hashes)


def test_renumbering_keeps_the_order_of_the_values():
    distinct, place = renumber(np.array([7, 2, 7, 0]), limit=8)
    assert (distinct.tolist(), place.tolist()) == ([0, 2, 7], [2, 1, 2, 0])
