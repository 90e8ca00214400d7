import pytest

from gaugewise.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Read text, or bytes, as the file `river.csv`."""

    def read(content, **options):
        path = tmp_path / "river.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read
