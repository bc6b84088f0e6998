"""A few numbers for each output of a study, which move with the science and not with the processor."""

import json
import re
import zlib
from collections import defaultdict

import numpy as np
import pandas as pd
from safetensors import safe_open

INCIDENTAL = {"seconds", "provenance", "digest", "completeness_error", "map_error", "usual_axes"}
"""Timings, the libraries' versions, and what rounding decides: checksums, residuals, the signs of axes."""
BY_FEATURE = "/scales"
"""A mapping that counts as one output, to keep the record short."""


def digest_results(results):
    """By the start of the results' keys, and then by output.

    An output is a key of a summary, a column or an array. Results of one kind are averaged, since nothing
    but their keys puts them in order, and those change with the version.
    """
    found = defaultdict(lambda: defaultdict(list))
    for manifest in results.glob("*/result.json"):
        for name, digest in _digest_result(manifest.parent).items():
            found[manifest.parent.name.partition("-")[0]][name].append(digest)
    return {
        kind: {name: _pooled(outputs[name]) for name in sorted(outputs)} for kind, outputs in found.items()
    }


def distance(recorded, found):
    """Between two digests of an output, as a share of the size of its values."""
    if not (isinstance(recorded, list) and isinstance(found, list)):
        return 0.0 if recorded == found else np.inf
    if recorded[0] != found[0]:
        return np.inf
    return np.abs(np.subtract(recorded, found)).max() / max(recorded[1], found[1], 1e-6)


def _digest_result(folder):
    manifest = json.loads((folder / "result.json").read_text())
    contents = [("summary", manifest["summary"])]
    contents += [(name, _read(folder / name)) for name in sorted(manifest["files"])]
    # Averaged with the many ready volumes, a change in the few reconstructed ones would be diluted.
    prefix = "from projections: " if "geometry.json" in manifest["files"] else ""
    numbers, words = defaultdict(list), defaultdict(list)
    for file, content in contents:
        for name, value in _leaves(prefix + re.sub(r"^\d+", "#", file), content):
            if isinstance(value, str):
                # Rewording a sentence changes no result, so only its presence counts.
                words[f"{name} (text)"].append("a sentence" if " " in value else value)
            else:
                numbers[name].append(np.ravel(value).astype(float))
    digests = {name: _statistics(np.concatenate(parts)) for name, parts in numbers.items()}
    return digests | {name: _checksum(own) for name, own in words.items()}


def _read(file):
    match file.suffix:
        case ".json":
            return json.loads(file.read_text())
        case ".jsonl":
            return [json.loads(line) for line in file.read_text().splitlines()]
        case ".npy":
            return np.load(file)
        case ".npz":
            with np.load(file) as arrays:
                return {
                    name: json.loads(array.item()) if array.dtype.kind in "SU" else array
                    for name, array in arrays.items()
                }
        case ".parquet":
            return json.loads(pd.read_parquet(file).to_json(orient="records", date_format="iso"))
        case ".safetensors":
            with safe_open(file, "numpy") as model:
                tensors = defaultdict(list)
                for name in sorted(model.keys()):
                    # Such as body.weight: without the layers' own names between.
                    tensors[re.sub(r"\..*\.", ".", name)].append(model.get_tensor(name))
                return {"card": json.loads(model.metadata()["card"]), "tensors": tensors}
        case ".tfm":
            numbers = np.array(re.search(r"^Parameters:(.*)", file.read_text(), re.M)[1].split(), float)
            return {"matrix": numbers[:9], "shift": numbers[9:]}
    raise NotImplementedError(f"{file}: add a reader for {file.suffix} files to {__file__}")


def _leaves(name, value):
    """Keys that are ids share a name. A key that holds None or an empty list gives nothing."""
    if isinstance(value, dict):
        for key in sorted(value.keys() - INCIDENTAL):
            is_id = key.isdigit() or name.endswith(BY_FEATURE)
            if value[key] is not None:
                yield from _leaves(f"{name}/{'#' if is_id else key}", value[key])
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(name, item)
    else:
        yield name, np.nan if value is None else value


def _statistics(values):
    """How many are finite, their size, their mean, a mean that notices order, and their roughness."""
    finite = np.isfinite(values)
    values = np.where(finite, values, 0) if len(values) else np.zeros(1)
    weights = np.cos(7 * np.linspace(0, 1, len(values)))
    size, roughness = (np.sqrt(np.mean(each**2)) for each in (values, values - np.roll(values, 1)))
    return [finite.sum(), size, values.mean(), np.mean(weights * values), roughness]


def _pooled(digests):
    if isinstance(digests[0], str):
        return _checksum(sorted(digests))
    counts, *statistics = np.transpose(digests)
    return [int(counts.sum()), *(float(f"{own.mean():.6g}") for own in statistics)]


def _checksum(words):
    return f"{zlib.crc32(json.dumps(words).encode()):08x}"
