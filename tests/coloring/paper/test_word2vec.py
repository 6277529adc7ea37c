import gzip
import io
import tracemalloc
from codecs import BOM_UTF8

import numpy as np
import pytest
from gensim.models import KeyedVectors

from benchmarks.made_up_bags import made_up_bags
from msc_lib.coloring.paper.word2vec import read_vectors, train_vectors
from msc_lib.errors import MscError

WORDS = ["Fever", "BROKEN", "fever", "Cirugía", "other"]
VECTORS = np.random.default_rng(0).standard_normal((len(WORDS), 200), np.float32)


def saved_by_gensim(folder, name, width=200):
    vectors = KeyedVectors(width)
    vectors.add_vectors(WORDS, VECTORS[:, :width])
    vectors.save_word2vec_format(folder / "saved", binary=".bin" in name)
    content = (folder / "saved").read_bytes().replace(b"BROKEN", b"caf\xc3")
    return gzip.compress(content) if name.endswith(".gz") else content


@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.bin.gz", "v.vec.gz"])
def test_each_format_is_read_past_a_broken_word(tmp_path, name):
    vectors, found = read_vectors(io.BytesIO(saved_by_gensim(tmp_path, name)), name, ["cirugia", "gout", "fever"], 0)
    assert found == 2
    np.testing.assert_array_equal(vectors[[0, 2]], VECTORS[[3, 2]])
    assert vectors[1].std() == pytest.approx(1, abs=0.2)


def test_a_large_file_is_not_held_in_memory(tmp_path):
    with (tmp_path / "v.bin").open("wb") as file:
        file.write(b"50000 200\n")
        file.writelines(b"w%d %b\n" % (number, VECTORS[number % 5].tobytes()) for number in range(50_000))
    tracemalloc.start()
    with (tmp_path / "v.bin").open("rb") as file:
        vectors, _ = read_vectors(file, "v.bin", ["w49999"], 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(vectors[0], VECTORS[4])
    assert peak < (tmp_path / "v.bin").stat().st_size / 5


@pytest.mark.parametrize(
    ("saved_as", "read_as", "width", "cut", "word", "message"),
    [
        ("v.bin", "v.bin", 50, None, "fever", "are 50 wide"),
        ("v.bin", "v.bin", 200, -300, "fever", "cut short"),
        ("v.txt", "v.txt", 200, -5000, "fever", "cut short"),
        ("v.txt", "v.bin", 200, None, "fever", "binary format"),
        ("v.bin", "v.txt", 200, None, "fever", "text format"),
        ("v.bin", "v.bin.gz", 200, None, "fever", "not a word2vec file"),
        ("v.bin", "v.bin", 200, None, "gout", "no usable vector"),
    ],
)
def test_a_wrong_file_is_a_clear_error(tmp_path, saved_as, read_as, width, cut, word, message):
    with pytest.raises(MscError, match=message):
        read_vectors(io.BytesIO(saved_by_gensim(tmp_path, saved_as, width)[:cut]), read_as, [word], 0)


def test_a_text_file_from_notepad_gives_the_same_vectors(tmp_path):
    content = BOM_UTF8 + saved_by_gensim(tmp_path, "v.txt").replace(b"\n", b"\r\n\r\n")
    np.testing.assert_array_equal(read_vectors(io.BytesIO(content), "v.txt", ["fever"], 0)[0], VECTORS[[2]])


def test_a_lone_number_is_no_vector():
    with pytest.raises(MscError, match="not a word2vec file"):
        read_vectors(io.BytesIO(b"1 200\nfever 0.5\n"), "v.txt", ["fever"], 0)


def test_a_damaged_archive_is_a_clear_error(tmp_path):
    content = saved_by_gensim(tmp_path, "v.bin.gz")
    with pytest.raises(MscError, match="not a word2vec file"):
        read_vectors(io.BytesIO(content[:10] + b"\xff" + content[11:]), "v.bin.gz", ["fever"], 0)


def test_trained_vectors_follow_the_seed():
    bags = made_up_bags(20, words=200, mean_length=50)
    first, again, other = (train_vectors(bags, 70, 5000, seed) for seed in (0, 0, 1))
    assert first.shape == (70, 200)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
