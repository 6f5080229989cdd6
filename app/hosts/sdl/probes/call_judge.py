"""Turns two frames' sightings of one line's calls of one function into findings."""

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from framescope.core.model.findings import Finding, Trait
from framescope.hosts.sdl.probes.origins import Origins
from framescope.hosts.sdl.probes.pictures import Pictures, Trial, pixel_format
from framescope.hosts.sdl.probes.sightings import Sighting, size_text
from framescope.hosts.sdl.probes.targets import Job

LARGE_PIXELS = 200 * 200
MAX_SUBJECT = 200
MAX_TRIALS = 256  # remembered


@dataclass
class Watched:
    """One line's calls of one function."""

    total: Finding  # of the first of the two frames, without its time
    job: Job
    first: list[Sighting]
    second: list[Sighting]
    traits: dict[Trait, list[Sighting]] = field(default_factory=dict)  # of `first`

    def finding(self, trait: Trait, chosen: list[Sighting]) -> Finding:
        """Scale `chosen` up to all the calls. The longest counts once, since it may be alone."""
        longest = max(chosen, key=lambda each: each.duration_ns)
        rest_ns = sum(each.duration_ns for each in chosen) - longest.duration_ns
        calls = round(self.total.calls * len(chosen) / len(self.first)) if chosen[1:] else 1
        calls = self.total.calls if len(chosen) == len(self.first) else calls
        mean_ns = rest_ns // (len(chosen) - 1) if chosen[1:] else longest.duration_ns
        origin = longest.origin
        return self.total._replace(
            trait=trait.value,
            calls=calls,
            calls_ns=longest.duration_ns + (calls - 1) * mean_ns,
            subject=longest.subject[:MAX_SUBJECT],
            origin_file=origin.file if origin else "",
            origin_line=origin.line if origin else 0,
            size_bytes=calls * sum(each.size_bytes for each in chosen) // len(chosen),
        )


class CallJudge:
    def __init__(
        self, pictures: Pictures, origins: Origins, was_written: Callable[[Any], bool]
    ) -> None:
        self._pictures, self._origins, self._was_written = pictures, origins, was_written
        self._trials: dict[Hashable, Trial | None] = {}

    def sort(self, watched: Watched) -> None:
        """Give sightings their traits. Call it as the second frame ends: what lives then lasts."""
        if len(watched.first) == len(watched.second):  # the system may have interrupted one
            for first, second in zip(watched.first, watched.second, strict=True):
                if first.subject == second.subject and first.picture() is second.picture():
                    first.duration_ns = min(first.duration_ns, second.duration_ns)
        keys = Counter(each.key for each in watched.second)
        of_pictures: dict[tuple[int, int], Trait | None] = {}
        for sighting in watched.first:
            if sighting.is_off_screen:
                trait: Trait | None = Trait.OFF_SCREEN
            elif watched.job in (Job.BLIT, Job.BLIT_MANY):
                pair = id(sighting.picture()), id(sighting.target())
                if pair not in of_pictures:
                    of_pictures[pair] = self._trait_of_blit(sighting.picture(), sighting.target())
                trait = of_pictures[pair]
            else:
                trait = self._trait_of_making(watched.job, sighting, sighting.key in keys)
            if trait:
                watched.traits.setdefault(trait, []).append(sighting)

    def _is_steady(self, picture: Any) -> bool:
        is_plain = self._pictures.is_plain(picture)
        return is_plain and not (
            self._was_written(picture) or self._was_written(picture.get_abs_parent())
        )

    def _trait_of_blit(self, source: Any, target: Any) -> Trait | None:
        """Return what may be wrong with it. OPAQUE is only a suspicion, until a scan."""
        if not self._is_steady(source) or not self._pictures.is_usable(target):
            return None
        has_alpha = self._pictures.has_alpha(source)
        if pixel_format(source) != pixel_format(target):
            return Trait.UNCONVERTED_ALPHA if has_alpha else Trait.UNCONVERTED
        return Trait.OPAQUE if has_alpha and _is_large(source) else None

    def _trait_of_making(self, job: Job, sighting: Sighting, comes_again: bool) -> Trait | None:
        if sighting.key is None:
            return None
        match job:
            case Job.MAKE_SURFACE | Job.FILL:
                return Trait.SHORT_LIVED if comes_again and sighting.picture() is None else None
            case Job.RENDER if sighting.picture() is None:  # a new font may have its address
                return Trait.SHORT_LIVED
            case Job.DERIVE:
                comes_again = comes_again and self._is_steady(sighting.picture())
            case Job.LOAD_IMAGE:
                comes_again = comes_again or self._origins.is_habit(sighting.subject)
                comes_again = comes_again and not self._origins.has_changed(sighting.subject)
        return Trait.REPEATED if comes_again else None

    def add_findings(self, watched: Watched, found: list[Finding]) -> Iterator[None]:
        """Add to `found`. It yields wherever a scan or a trial needs a frame of its own."""
        found.append(watched.finding(Trait.ANY, watched.first))
        for trait, chosen in watched.traits.items():
            if trait in (Trait.UNCONVERTED, Trait.UNCONVERTED_ALPHA, Trait.OPAQUE):
                yield
                self._pictures.next_frame()
                chosen = [each for each in chosen if self._describe(each)]
            if trait == Trait.OPAQUE:
                chosen = self._opaque(chosen)
            if chosen and trait in (Trait.UNCONVERTED, Trait.UNCONVERTED_ALPHA):
                found += yield from self._try_converting(watched, trait, chosen)
            elif chosen:
                found.append(watched.finding(trait, chosen))

    def _opaque(self, blits: list[Sighting]) -> list[Sighting]:
        """Return the blits whose picture is large and opaque."""
        pictures = {each.picture() for each in blits}
        opaque = {each for each in pictures if _is_large(each) and self._pictures.is_opaque(each)}
        return [each for each in blits if each.picture() in opaque]

    def _try_converting(
        self, watched: Watched, trait: Trait, chosen: list[Sighting]
    ) -> Generator[None, None, list[Finding]]:
        if trait == Trait.UNCONVERTED_ALPHA and len(self._opaque(chosen)) == len(chosen):
            trait = Trait.UNCONVERTED
        finding = watched.finding(trait, chosen)
        longest = max(chosen, key=lambda each: each.duration_ns)
        key = (finding.file, finding.line, trait, longest.key, longest.subject)
        if key not in self._trials:
            if len(self._trials) >= MAX_TRIALS:
                self._trials.clear()
            self._trials[key] = yield from self._pictures.try_converting(
                longest.picture(), longest.target(), keeps_alpha=trait == Trait.UNCONVERTED_ALPHA
            )
        if not (trial := self._trials[key]):
            return []
        is_whole = trial.is_whole and len({each.key for each in chosen}) == 1
        permille = trial.remedied_permille
        return [finding._replace(remedied_permille=permille, is_trial_whole=int(is_whole))]

    def _describe(self, blit: Sighting) -> bool:
        """Fill in what a blit drew. Return False if that can no longer be looked at."""
        source, target = blit.picture(), blit.target()
        if not (self._pictures.is_plain(source) and self._pictures.is_usable(target)):
            return False
        blit.subject, blit.key = size_text(source), (pixel_format(source), pixel_format(target))
        blit.origin = self._origins.loaded.of(source) or self._origins.loaded.of(
            source.get_abs_parent()
        )
        return True


def _is_large(picture: Any) -> bool:
    return bool(picture.get_width() * picture.get_height() >= LARGE_PIXELS)
