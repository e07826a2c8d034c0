"""Prepares each line for Textual's NO_COLOR filter, which converts colours to greys."""

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter


class ContrastFilter(LineFilter):
    """Replaces ANSI text colours by the colour that contrasts with the background.

    As a grey, red text is invisible on a dark theme. The NO_COLOR filter also fails on a segment
    without a style, which an empty plot produces.
    """

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        contrast_style = Style(color=background.get_contrast_text().rich_color)
        filtered_segments = []
        for segment in segments:
            style = segment.style or Style.null()
            if style.color and style.color.is_system_defined:
                style += contrast_style
            filtered_segments.append(Segment(segment.text, style))
        return filtered_segments
