"""What each admission was billed for, rolled up to chapters."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from msc_lib.icd.codes import UNMAPPED, chapter_of, normalize_code
from msc_lib.icd.leading_zeros import refuse_lost_zeros
from msc_lib.sources.source import Source, unique_key

_ENCOUNTERS = pa.schema({"admission": pa.int64(), "source": pa.string(), "encounter_id": pa.string()})


@dataclass(frozen=True)
class Billing:
    admissions: pa.Table  # admission (its unique key), source, encounter_id, chapters (a bit each), code_ids; sorted
    codes: list[str]  # "9:4280"
    unmapped_rows: int
    other_system_rows: int  # SNOMED and the like, which are left out

    @property
    def rows(self) -> int:
        return len(pc.list_flatten(self.admissions["code_ids"]))

    def codes_of(self, admissions: pa.Table) -> pa.Array:
        code_ids = admissions["code_ids"].combine_chunks()
        names = pa.array(self.codes, pa.string()).take(code_ids.flatten())
        return pa.ListArray.from_arrays(pc.subtract(code_ids.offsets, code_ids.offsets[0]), names)


def read_billing(source: Source) -> Billing:
    id_of_code: dict[str, int] = {}
    keys: list[NDArray[np.int64]] = [np.empty(0, np.int64)]
    code_ids: list[NDArray[np.int32]] = [np.empty(0, np.int32)]
    other_system_rows = 0
    encounters = [_ENCOUNTERS.empty_table()]
    for batch in source.diagnoses():
        # A row with no code says nothing: an admission with only such rows has no labels, not "no chapters".
        # Nor does one of another system, such as a problem list's SNOMED code.
        has_code = pc.not_equal(pc.utf8_trim_whitespace(batch["code"]), "")
        coded = batch.filter(pc.and_(batch["encounter_id"].is_valid(), has_code))
        rows = coded.drop_null()
        other_system_rows += len(coded) - len(rows)
        versions = pc.cast(rows["icd_version"], pa.string())
        spelled = pc.binary_join_element_wise(versions, rows["code"], ":").dictionary_encode()
        names = (
            f"{name.partition(':')[0]}:{normalize_code(name.partition(':')[2])}"
            for name in spelled.dictionary.to_pylist()
        )
        ids = np.array([id_of_code.setdefault(name, len(id_of_code)) for name in names], np.int32)
        keys.append(unique_key(rows["encounter_id"], rows["source"]).to_numpy())
        distinct, first = np.unique(keys[-1], return_index=True)
        encounters.append(
            pa.table([distinct, *rows.select(["source", "encounter_id"]).take(first).columns], _ENCOUNTERS)
        )
        code_ids.append(ids[spelled.indices.to_numpy()])

    codes = sorted(id_of_code)  # so that nothing depends on the order of the source's rows
    refuse_lost_zeros({code[2:] for code in codes if code.startswith("9:")}, "The source's table of diagnoses")
    code_id = np.argsort([id_of_code[code] for code in codes]).astype(np.int32)[np.concatenate(code_ids)]
    key = np.concatenate(keys)
    order = np.lexsort((code_id, key))
    key, code_id = key[order], code_id[order]
    chapter = np.array([chapter_of(code.partition(":")[2], int(code.partition(":")[0])) for code in codes], np.int32)
    bits = np.where(chapter >= 0, 1 << np.maximum(chapter, 0), 0).astype(np.int32)
    admission, first = np.unique(key, return_index=True)
    named = pa.concat_tables(encounters)
    named = named.take(np.unique(named["admission"].to_numpy(), return_index=True)[1])
    admissions = pa.table(
        {
            "admission": admission,
            "source": named["source"],
            "encounter_id": named["encounter_id"],
            "chapters": np.bitwise_or.reduceat(bits[code_id], first),
            "code_ids": pa.ListArray.from_arrays(np.append(first, len(key)).astype(np.int32), code_id),
        }
    )
    return Billing(admissions, codes, int(np.count_nonzero(chapter[code_id] == UNMAPPED)), other_system_rows)
