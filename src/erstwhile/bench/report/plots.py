"""Three small plots as inline SVG. Colours come from the page's style sheet, by series."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from erstwhile.bench.metrics import Band

_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 12, 280, 220
_TICKS = (0, 0.25, 0.5, 0.75, 1)


def bars(groups: Mapping[str, Sequence[float]], systems: Sequence[str], title: str) -> str:
    """For each group, a bar from 0 to 1 for each system."""
    left, width, pitch = 150, 180, 7 * len(systems) + 8
    bottom = _TOP + pitch * len(groups)
    shapes = [_line(left + tick * width, _TOP - 4, left + tick * width, bottom) for tick in _TICKS]
    shapes += [_text(left + tick * width, bottom + 14, f"{tick:g}") for tick in _TICKS]
    for row, (group, values) in enumerate(groups.items()):
        top = _TOP + row * pitch
        shapes.append(_text(left - 8, top + pitch / 2, group[:26], "end"))
        for series, (system, value) in enumerate(zip(systems, values, strict=True)):
            place = f'x="{left}" y="{top + 7 * series}" width="{value * width:.1f}" height="6"'
            shapes.append(f'<rect class="s{series}" {place}><title>{escape(system)}: {value:.3f}</title></rect>')
    return _figure(title, shapes, bottom + 24, systems)


def curves(series: Mapping[str, Sequence[float]], title: str) -> str:
    """For each system, a line through its scores at k = 1, 2 and so on."""
    count = len(next(iter(series.values())))
    shapes = _axes({place / (count - 1): str(place + 1) for place in range(count)}, "k")
    for number, values in reversed(list(enumerate(series.values()))):
        points = " ".join(f"{_x(place / (count - 1)):.1f},{_y(value):.1f}" for place, value in enumerate(values))
        shapes.append(f'<polyline class="s{number}" points="{points}"/>')
    return _figure(title, shapes, _TOP + _HEIGHT + 40, list(series))


def reliability(bands: Sequence[Band], title: str) -> str:
    """The share of right answers against strength. Calibrated points lie on the diagonal; area shows count."""
    shapes = [*_axes({tick: f"{tick:g}" for tick in _TICKS}, "strength"), _line(_x(0), _y(0), _x(1), _y(1), "ideal")]
    most = max((band.count for band in bands), default=1)
    for band in bands:
        place = f'cx="{_x(band.strength):.1f}" cy="{_y(band.right):.1f}" r="{2 + 8 * (band.count / most) ** 0.5:.1f}"'
        shapes.append(f'<circle class="s0" {place}><title>{band.count} asked, {band.right:.0%} right</title></circle>')
    return _figure(title, shapes, _TOP + _HEIGHT + 40, ())


def _x(share: float) -> float:
    return _LEFT + share * _WIDTH


def _y(share: float) -> float:
    return _TOP + (1 - share) * _HEIGHT


def _axes(labels: Mapping[float, str], name: str) -> list[str]:
    shapes = [
        _line(_x(0), _y(tick), _x(1), _y(tick)) + _text(_LEFT - 12, _y(tick) + 4, f"{tick:g}", "end") for tick in _TICKS
    ]
    return [
        *shapes,
        *(_text(_x(at), _y(0) + 18, label) for at, label in labels.items()),
        _text(_x(0.5), _y(0) + 34, name),
    ]


def _line(x1: float, y1: float, x2: float, y2: float, style: str = "grid") -> str:
    return f'<line class="{style}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def _figure(title: str, shapes: Iterable[str], height: int, legend: Sequence[str]) -> str:
    keys = "".join(f'<span class="key s{number}">{escape(name)}</span>' for number, name in enumerate(legend))
    drawing = f'<svg role="img" aria-label="{escape(title)}" viewBox="0 0 340 {height}">{"".join(shapes)}</svg>'
    return f"<figure><figcaption>{escape(title)}</figcaption>{drawing}{keys}</figure>"
