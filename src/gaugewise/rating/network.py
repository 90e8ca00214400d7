"""The `mlp` method of Rozos et al.: a sigmoid network on time and stage, after an optional DBSCAN.

Nothing makes its discharge rise with stage, so `auto` never chooses it.
"""

from dataclasses import dataclass

import numpy as np

from gaugewise.arrays import Floats, Mask
from gaugewise.errors import GaugewiseError
from gaugewise.models.mlp import MLP
from gaugewise.rating.curve import Band, Curve, Fit, Options
from gaugewise.rating.gaugings import Gaugings, lone_floods
from gaugewise.rating.scatter import Scatter, measure_scatter
from gaugewise.storable import storable

NEIGHBOURS = 6  # DBSCAN's m, the point itself included
UPDATES = 60_000
BATCH = 16
ROWS_AT_ONCE = 100_000
ISOLATED = "isolated in time, stage and discharge (DBSCAN)"


@storable("rating-network")
@dataclass(frozen=True)
class Network(Curve):
    mlp: MLP
    with_time: bool
    origin: float  # of the logarithm of stage
    lowest: float
    highest: float
    scatter: Scatter
    epsilon: float | None

    def band(self, day: Floats, stage: Floats, level: float) -> Band:
        return self.scatter.band(
            lambda at: self.discharge(day, at),
            day=day,
            stage=stage,
            lowest=self.lowest,
            highest=self.highest,
            level=level,
        )

    def discharge(self, day: Floats, stage: Floats) -> Floats:
        x = _inputs(day, stage, self.origin, self.with_time)
        log_flow = np.empty(len(x))
        for first in range(0, len(x), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            log_flow[rows] = self.mlp.predict(x[rows])
        return np.where(stage > self.origin, np.exp(log_flow), 0.0)


def _inputs(day: Floats, stage: Floats, origin: float, with_time: bool) -> Floats:
    log_stage = np.log(np.maximum(stage - origin, 1e-12))
    return np.column_stack([day, log_stage] if with_time else [log_stage])


def dbscan_outliers(points: Floats, epsilon: float | None) -> tuple[Mask, float]:
    """DBSCAN on standardised columns. With no ε, take the knee of the sorted m-distances."""
    from sklearn.cluster import DBSCAN
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import scale

    points = scale(points)
    if epsilon is None:
        neighbours = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(points))).fit(points)
        reach = np.sort(neighbours.kneighbors(points)[0][:, -1])
        knee = np.argmax(np.linspace(reach[0], reach[-1], len(reach)) - reach)
        epsilon = float(max(reach[knee], np.median(reach))) * (1 + 1e-9)
    return DBSCAN(eps=epsilon, min_samples=NEIGHBOURS).fit_predict(points) < 0, epsilon


def fit_network(everything: Gaugings, options: Options) -> Fit:
    gaugings = everything.take(everything.flowing)
    stage, log_flow = gaugings.stage, np.log(gaugings.discharge)
    origin = 0.0 if stage.min() > 0 else float(stage.min() - np.ptp(stage) / 10)
    isolated, epsilon = np.zeros(len(stage), dtype=bool), None
    if options.dbscan:
        points = np.column_stack([_inputs(gaugings.day, stage, origin, True), log_flow])
        isolated, epsilon = dbscan_outliers(points, options.epsilon)
        if isolated.all():
            raise GaugewiseError(f"DBSCAN with ε = {epsilon:g} keeps no gauging; raise --epsilon.")
        isolated &= ~lone_floods(gaugings)
    kept = gaugings.take(~isolated)
    x, y = _inputs(kept.day, kept.stage, origin, options.with_time), log_flow[~isolated]
    mlp = MLP(
        hidden=options.hidden,
        activation="logistic",
        solver=options.solver,
        epochs=max(UPDATES * BATCH // max(len(y), 200), 1),
        batch_size=BATCH,
        patience=None,
        validation_share=0.0,
        random_state=options.seed,
    ).fit(x, y)
    # A network has more weights than it uses; a quarter of the gaugings is a working allowance.
    parameters = min(mlp.weights_.size, len(y) / 4)
    scatter = measure_scatter(kept, y - mlp.predict(x), parameters=parameters)
    reasons = np.full(len(everything), "", dtype=object)
    reasons[everything.flowing] = np.where(isolated, ISOLATED, "")
    lowest, highest = float(kept.stage.min()), float(kept.stage.max())
    return Fit(Network(mlp, options.with_time, origin, lowest, highest, scatter, epsilon), reasons)
