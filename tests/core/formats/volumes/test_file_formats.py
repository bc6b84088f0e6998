from pathlib import Path

import pytest

from core.errors import InputError
from core.formats.volumes.file_formats import FILE_FORMATS, format_by_name
from core.formats.volumes.folder import VOLUME_SUFFIX


@pytest.mark.parametrize("known", FILE_FORMATS, ids=lambda known: known.name)
def test_every_listed_ending_leads_to_its_reader(tmp_path, known):
    for suffix in known.suffixes:
        name = f"B.12{suffix.upper()}"
        assert format_by_name(Path(name)) is known
        assert VOLUME_SUFFIX.sub("", name) == "B.12"
        (tmp_path / name).write_bytes(b"no volume")
        with pytest.raises(InputError, match=name):
            known.describe(tmp_path / name)
