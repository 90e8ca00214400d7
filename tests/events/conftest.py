import numpy as np
import pandas as pd
import pytest

from gaugewise.examples.events import synthetic_storms


@pytest.fixture(scope="session")
def traced():
    """The options that name the columns of the records below."""
    return {
        "rain": "rain_mm",
        "discharge": "discharge_mm",
        "stream_tracer": "stream_d18o",
        "rain_tracer": "rain_d18o",
    }


@pytest.fixture
def storms():
    """Twelve synthetic storms at an hourly step."""
    return synthetic_storms(storms=12, seed=1)[0]


@pytest.fixture
def one_storm():
    """8 mm at −5‰ in rows 80–83 on old water of −10‰; new water peaks at exactly 40% in row 85."""
    fraction = np.interp(np.arange(120), [79, 85, 95], [0, 0.4, 0])
    rain = np.where((np.arange(120) >= 80) & (np.arange(120) < 84), 2.0, 0.0)
    return pd.DataFrame(
        {
            "rain_mm": rain,
            "discharge_mm": 0.1 + fraction / 2,
            "stream_d18o": -10 + 5 * fraction,
            "rain_d18o": np.where(rain > 0, -5.0, np.nan),
        },
        pd.date_range("2024-05-01", periods=120, freq="h", name="time"),
    )
