import numpy as np
import pytest

from msc_lib.errors import MscError
from msc_lib.models.files import Model
from msc_lib.store.model_folder import Lineage, read_model, write_model
from msc_lib.store.object_store import FolderStore

TRANSPOSED = np.arange(6, dtype=np.float32).reshape(2, 3).T


@pytest.fixture
def store(tmp_path):
    store = FolderStore(tmp_path)
    write_model(store, "m", Model({"preset": "default"}, {"w": TRANSPOSED}), Lineage("colorer", {}, 1, 1, "", ""), [])
    return store


def test_a_model_comes_back_as_it_was(store):
    model = read_model(store, "m")
    assert (model.config, model.tensors["w"].tolist()) == ({"preset": "default"}, TRANSPOSED.tolist())


@pytest.mark.parametrize("name", ["manifest.json", "config.json", "weights.safetensors"])
def test_a_cut_or_missing_file_is_refused(store, name):
    store.put(f"m/{name}", store.get(f"m/{name}")[:-3])
    with pytest.raises(MscError, match=f"damaged or half-written: {name}"):
        read_model(store, "m")
    (store.root / "m" / name).unlink()
    with pytest.raises(MscError, match=f"{name} is missing"):
        read_model(store, "m")


def test_a_later_format_is_refused(store):
    store.put("m/manifest.json", b'{"format": 99}')
    with pytest.raises(MscError, match="Upgrade msc"):
        read_model(store, "m")


def test_only_its_owner_can_read_a_model_on_disk(store):
    assert {path.stat().st_mode & 0o077 for path in store.root.rglob("*")} == {0}
