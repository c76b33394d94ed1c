"""The bug critic: a model's highlights, searched by reward, and proven by runs where possible."""

from mendgate.hunt.hunter import Hunt, Hunter
from mendgate.hunt.program import Program
from mendgate.hunt.settings import CriticSettings

__all__ = ["CriticSettings", "Hunt", "Hunter", "Program"]
