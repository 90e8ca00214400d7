"""Networks of stations: the same job for each site, and one overview of them all."""

from gaugewise.sites.network import fit_sites
from gaugewise.sites.result import NetworkResult

__all__ = ["NetworkResult", "fit_sites"]
