"""Fit the moving bed: its curve, its variances, its jumps and its outliers, all in one loop."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from gaugewise.arrays import Floats, Mask
from gaugewise.rating.bed import Bed
from gaugewise.rating.gaugings import DAYS_PER_YEAR, Gaugings, lone_floods, robust_sd
from gaugewise.rating.grids import interpolation
from gaugewise.rating.kalman import Smoothed
from gaugewise.rating.learning import VarianceSearch, weigh
from gaugewise.rating.track import DECADES, FOREVER, VISIT, WEEKS, YEARS, Track

ROUNDS = 40
BENDS = 10  # smooth departures from one power law
BEND_LENGTH = 1.5  # in ln Q

# How a state acts: on all stages alike, on low flows only, or in proportion to depth.
SHIFT, LOW, ROUGHNESS = range(3)
JUMPING = (SHIFT, LOW)
# Action, memory and usual size of each state that wanders. Each size is learned.
WANDERING = (
    (SHIFT, DECADES, 0.04), (SHIFT, YEARS, 0.03), (SHIFT, WEEKS, 0.02), (SHIFT, VISIT, 0.015),
    (LOW, DECADES, 0.04), (LOW, YEARS, 0.03), (LOW, WEEKS, 0.02),
    (ROUGHNESS, DECADES, 0.03), (ROUGHNESS, YEARS, 0.02), (ROUGHNESS, WEEKS, 0.015),
    (ROUGHNESS, VISIT, 0.015),
)  # fmt: skip
SEASONAL = (SHIFT, ROUGHNESS)  # weed
USUAL_SEASON, USUAL_BEND, EXPONENT_DOUBT = 0.02, 0.25, 0.15
USUAL_NOISE = (0.02, 0.02, 1.0)  # in stage, in ln Q, and times the stated uncertainty

JUMP_SIZES = np.array([0.15, 0.5, 2.0, 30.0])  # the last is a new datum
JUMPS_A_YEAR = np.array([0.06, 0.03, 0.009, 0.001])
JUMP_PRIOR_YEARS = 5.0

# A gauging is ordinary, poor, raised a little or a lot by ice or backwater, wrong, or mistyped.
NOISE_SCALE = np.array([1.0, 9, 9, 9, 9, 1])
NOISE_ADDED = np.array([0.0, 0, 0.25, 4, 1, 900])
NOISE_SHARE = np.array([0.9, 0.07, 0.015, 0.005, 0.005, 0.005])
BACKWATER, WRONG = slice(2, 4), 4
NOISE_PRIOR_GAUGINGS = 20.0
OUTLYING = 4.5  # standard errors of an ordinary gauging
UNSEEN = 1e8  # the noise of a gauging that says nothing


class BedFit(NamedTuple):
    bed: Bed
    outlier: Mask  # by gauging


class _States(NamedTuple):
    action: np.ndarray  # of the states that move in time; the level and the curve follow them
    memory: Floats
    harmonic: np.ndarray
    group: np.ndarray  # which learned variance scales it, or -1
    weight: Floats
    usual: Floats  # by group, then by part of the noise


def _states() -> _States:
    rows = [(action, FOREVER, 0, -1, 0.0) for action in JUMPING]
    rows += [(action, memory, 0, k, 1.0) for k, (action, memory, _) in enumerate(WANDERING)]
    for k, action in enumerate(SEASONAL, start=len(WANDERING)):
        rows += [(action, DECADES, wave, k, 1.0 if wave < 3 else 0.25) for wave in (1, 2, 3, 4)]
    moving = len(rows)
    rows += [(SHIFT, FOREVER, 0, -1, weight) for weight in (100.0, 1.0, EXPONENT_DOUBT**2)]
    rows += [(SHIFT, FOREVER, 0, len(WANDERING) + len(SEASONAL), 1.0)] * BENDS
    action, memory, harmonic, group, weight = map(np.array, zip(*rows, strict=True))
    usual = [size for *_, size in WANDERING] + [USUAL_SEASON] * len(SEASONAL) + [USUAL_BEND]
    return _States(action[:moving], memory, harmonic, group, weight, np.r_[usual, USUAL_NOISE])


class _Depth:
    """Depth at the flow nodes, straightened about the current coefficients for Gauss–Newton."""

    def __init__(self, log_flow: Floats) -> None:
        low, high = log_flow.min(), log_flow.max()
        below = low - np.array([6, 4, 2.8, 2, 1.4, 0.9, 0.5, 0.2])
        above = high + np.array([0.15, 0.35, 0.6, 0.9, 1.3, 1.8, 2.4, 3.2, 4.5, 7, 12])
        nodes = np.concatenate([below, np.linspace(low, high, 36), above])
        self.flow = np.append(0, np.exp(nodes / 2))
        middles = np.append(nodes[0] - 1, (nodes[1:] + nodes[:-1]) / 2)
        # The leading eigenvectors of a Matérn 3/2 kernel, chiefly over the gauged flows.
        apart = np.abs(middles[:, None] - middles) * np.sqrt(3) / BEND_LENGTH
        focus = np.where((middles > low - 1.5) & (middles < high + 1.5), 1, 0.2)[:, None]
        values, vectors = np.linalg.eigh((1 + apart) * np.exp(-apart) * focus * focus.T)
        bends = vectors[:, -BENDS:] * np.sqrt(np.abs(values[-BENDS:])) / focus
        self._basis = np.column_stack(
            [np.ones(len(middles)), middles.clip(low - 4, high + 3), bends]
        )
        self.coefficients = np.zeros(BENDS + 2)  # all zero: Q ∝ depth²

    def move_toward(self, coefficients: Floats) -> None:
        step = coefficients - self.coefficients
        self.coefficients += step * 0.7 / max(np.abs(self._basis @ step).max(), 0.7)

    def straightened(self, action: np.ndarray) -> tuple[Floats, Floats, Floats]:
        """Offset, loadings and d stage / d ln Q at each node."""
        middle = np.searchsorted(self.flow, 1.0)
        steepness = 2 * np.exp(self._basis @ self.coefficients)
        rise = steepness * np.diff(self.flow)
        depth = np.append(0, np.cumsum(rise))
        gradient = np.vstack([np.zeros(BENDS + 2), np.cumsum(rise[:, None] * self._basis, axis=0)])
        gradient -= gradient[middle]
        one = np.ones(len(depth))
        low = 1.25 / (1 + (depth / depth[middle] / 2) ** 2)
        actions = np.column_stack([one, low, depth / 2])
        around = np.concatenate([steepness[:1], steepness, steepness[-1:]])
        return (
            depth - depth[middle] + 2 - gradient @ self.coefficients,
            np.column_stack([actions[:, action], one, gradient]),
            (around[1:] + around[:-1]) * self.flow / 4,
        )


class _Jumps:
    """The variance of a jump in each gap between visits, and how often this river jumps."""

    def __init__(self, day: Floats, first_guess: Floats, breaks: Floats, states: int) -> None:
        gap = np.diff(day, prepend=day[0])
        self._rows = np.flatnonzero(gap)
        self._years = gap[self._rows, None] / DAYS_PER_YEAR
        self._known = np.isin(self._rows, np.searchsorted(day, breaks))
        self._rates = np.tile(JUMPS_A_YEAR, (len(JUMPING), 1))
        by_visit = np.bincount(np.searchsorted(day, day), first_guess, len(day))
        self.variance = np.zeros((len(day), states))
        self.variance[self._rows, :2] = by_visit[self._rows, None] * [1, 0.5]

    def update(self, smoothed: Smoothed) -> None:
        for state, rates in enumerate(self._rates):
            used = self.variance[self._rows, state]
            odds = np.where(self._known[:, None], 1e4 * JUMPS_A_YEAR, self._years * rates)
            mixture = weigh(
                score=smoothed.state_score[self._rows, state],
                information=smoothed.state_information[self._rows, state],
                used=used,
                classes=np.append(0, JUMP_SIZES**2),
                log_prior=np.log(np.column_stack([np.ones(len(used)), odds])),
            )
            # Half steps, since neighbouring gaps would otherwise all claim the same jump at once.
            self.variance[self._rows, state] = (np.sqrt(used) + np.sqrt(mixture.variance)) ** 2 / 4
            found = mixture.chance[~self._known, 1:].sum(axis=0)
            rates[:] = found + JUMP_PRIOR_YEARS * JUMPS_A_YEAR
            rates /= self._years.sum() + JUMP_PRIOR_YEARS

    @property
    def daily_rate(self) -> Floats:
        """Rare or great jumps count for less: they lie beyond any usual interval."""
        rate = np.zeros(self.variance.shape[1])
        rate[:2] = (
            self._rates**2 / (self._rates + 0.1) @ np.minimum(JUMP_SIZES, 0.5) ** 2 / DAYS_PER_YEAR
        )
        return rate


def _stage_per_flow(stage: Floats, flow: Floats) -> float:
    """A weighted median of slopes between gaugings close in time, which jumps cannot mislead."""
    lags = range(1, min(6, len(stage)))
    rise = np.concatenate([stage[lag:] - stage[:-lag] for lag in lags])
    run = np.concatenate([flow[lag:] - flow[:-lag] for lag in lags])
    rise, run = rise[run != 0], run[run != 0]
    weight = np.minimum(np.abs(run), np.quantile(np.abs(run), 0.8))
    slope = float(np.quantile(rise / run, 0.5, weights=weight, method="inverted_cdf"))
    return slope if slope > 0 else float(stage.std() / flow.std())


def fit_bed(gaugings: Gaugings, breaks: Floats) -> BedFit:
    flowing, day = gaugings.flowing, gaugings.day
    median = float(np.median(gaugings.discharge[flowing]))
    flow = np.sqrt(gaugings.discharge / median)
    log_flow = 2 * np.log(flow[flowing])
    unit = _stage_per_flow(gaugings.stage[flowing], flow[flowing]) / 2
    datum = float(np.median((gaugings.stage - 2 * unit * flow)[flowing]))
    stage = (gaugings.stage - datum) / unit
    states, depth = _states(), _Depth(log_flow)
    to_gaugings = interpolation(flow, depth.flow)

    # Start from a running median: a departure that lasts is a jump, and one that does not is noise.
    departure = stage - 2 * flow
    running = median_filter(departure[flowing], size=5, mode="mirror")
    level = running[np.maximum(np.cumsum(flowing) - 1, 0)]
    scatter = max(1.5 * robust_sd((departure - level)[flowing]), 0.03)
    noise = np.where(flowing, scatter**2 + (0.05 * flow) ** 2 + (departure - level) ** 2, UNSEEN)
    step = np.diff(level, prepend=level[0])
    jumps = _Jumps(day, step**2 * (np.abs(step) > 2 * scatter), breaks, len(states.memory))
    start, doubt = states.usual * max(1, np.sqrt(scatter / 0.05)), np.full(len(states.usual), 2.0)
    start[[-4, -1]], doubt[[-4, -1]] = states.usual[[-4, -1]], (1.2, 1.0)
    search = VarianceSearch(usual=states.usual, doubt=doubt, start=start, group=states.group)
    share, stated = NOISE_SHARE, gaugings.relative_error() ** 2
    trusted = lone_floods(gaugings)

    for _ in range(ROUNDS):
        offset, shape, slope = depth.straightened(states.action)
        track = Track(
            day, to_gaugings @ shape, stage - to_gaugings @ offset, noise, jumps.variance.copy(),
            states.memory, states.weight * search.of_states, states.harmonic, jumps.daily_rate,
            breaks,
        )  # fmt: skip
        smoothed = track.smoothed()
        depth.move_toward(smoothed.state[-1, -BENDS - 2 :])
        jumps.update(smoothed)

        steep = (to_gaugings @ slope) ** 2
        parts = np.column_stack([np.ones(len(day)), steep, steep * stated]) * search.of_noise
        classes = (parts.sum(axis=1)[:, None] + 1e-6) * NOISE_SCALE + NOISE_ADDED
        classes[:, WRONG] += steep
        raised = smoothed.noise_score > 0
        log_prior = np.tile(np.log(share), (len(day), 1))
        log_prior[:, BACKWATER] += np.where(raised, np.log(2), -3)[:, None]
        log_prior[trusted, 1:] = -np.inf
        # No flow says only that the stage of zero flow is no lower than this stage.
        classes[~flowing & ~raised] = UNSEEN
        mixture = weigh(
            score=smoothed.noise_score,
            information=smoothed.noise_information,
            used=noise,
            classes=classes,
            log_prior=log_prior,
        )
        noise = np.sqrt(noise * mixture.variance)
        share = mixture.chance.sum(axis=0) + NOISE_PRIOR_GAUGINGS * NOISE_SHARE
        share /= share.sum()
        search.climb(
            smoothed=smoothed, wander=track.wander, noise=mixture, scale=NOISE_SCALE, parts=parts
        )

    alone = np.maximum(1 / smoothed.noise_information - track.noise, 0) + classes[:, 0]
    off = np.abs(smoothed.noise_score / smoothed.noise_information) / np.sqrt(alone) * ~trusted
    in_stage, in_flow, of_stated = search.of_noise
    new_noise = in_stage + slope**2 * (in_flow + of_stated * np.median(stated))
    bed = Bed(
        track, depth.flow, offset, shape, slope, new_noise * (share[0] + 4 * share[1]) / share[:2].sum(), datum, unit, median,
        float(log_flow.mean()), float(log_flow.std()),
    )  # fmt: skip
    return BedFit(bed, (mixture.chance[:, 2:].sum(axis=1) > 0.5) | (off > OUTLYING))
