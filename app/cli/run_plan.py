"""What `framescope run` does besides attaching: its limit on frames, and its files."""

import json
from typing import NamedTuple

from framescope.cli.capture_request import CaptureRequest
from framescope.core.formats.registry import suffix_of


def _numbered(path: str, suffix: str, number: int) -> str:
    cut = len(path) - len(suffix)
    return f"{path[:cut]}-{number}{path[cut:]}"


class RunPlan(NamedTuple):
    frames: int | None = None
    save: str | None = None
    screenshot: str | None = None
    stream: CaptureRequest | None = None
    sources: bool = False

    @classmethod
    def from_json(cls, text: str) -> "RunPlan":
        plan = cls(*json.loads(text))
        return plan._replace(stream=plan.stream and CaptureRequest(*plan.stream))

    @property
    def has_files(self) -> bool:
        return bool(self.save or self.screenshot or self.stream)

    def for_game(self, number: int) -> "RunPlan":
        """Return the plan of one of several games: run.fscope, then run-2.fscope and so on."""
        if number == 1:
            return self
        save, screenshot, stream = self.save, self.screenshot, self.stream
        if stream:
            stream = stream._replace(path=_numbered(stream.path, suffix_of(stream.path), number))
        return self._replace(
            save=save and _numbered(save, suffix_of(save), number),
            screenshot=screenshot and _numbered(screenshot, ".png", number),
            stream=stream,
        )
