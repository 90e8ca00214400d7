"""Storm events, and the share of new water in each."""

from gaugewise.events.job import find_events
from gaugewise.events.result import EventsResult

__all__ = ["EventsResult", "find_events"]
