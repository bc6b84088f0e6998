"""The report's HTML. Everything that goes in is escaped here."""

from html import escape

import pandas as pd
from plotly.offline import get_plotlyjs

from pomescope.topics.topic import Exhibit, Listing

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; }
body { max-width: 1080px; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 2em; border-bottom: 1px solid #ccc; }
table { border-collapse: collapse; font-size: 13px; margin: 1em 0; }
th, td { text-align: left; padding: 3px 12px 3px 0; border-bottom: 1px solid #ddd; }
.notice { background: #fff4d6; padding: 0.6em 1em; }
figure { margin: 1em 0; break-inside: avoid; }
figcaption { color: #555; font-size: 13px; }
"""
NOTHING_FROM_OUTSIDE = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)


class Markup:
    def __init__(self, title: str) -> None:
        self._title, self._figures = title, 0
        self._captions: set[str] = set()
        self._parts = [f"<h1>{escape(title)}</h1>"]

    def heading(self, text: str, level: int = 2) -> None:
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def notice(self, text: str) -> None:
        self._parts.append(f'<p class="notice">{escape(text)}</p>')

    def table(self, table: pd.DataFrame) -> None:
        if len(table):
            cells = table.astype(object).where(table.notna(), "").map(_cell)
            self._parts.append(cells.to_html(index=False, border=0, escape=True))

    def listing(self, listing: Listing) -> None:
        if len(listing.worded):
            if listing.caption not in self._captions:
                self.paragraph(listing.caption)
            self._captions.add(listing.caption)
            self.table(listing.worded)

    def figure(self, exhibit: Exhibit) -> None:
        self._figures += 1
        caption = " ".join([exhibit.caption, *exhibit.omissions])
        drawing = exhibit.figure.update_layout(template="plotly_white").to_html(
            full_html=False,
            include_plotlyjs=False,
            div_id=f"figure-{self._figures}",
            default_height="420px",
            config=exhibit.toolbar(f"figure-{self._figures}"),
        )
        self._parts.append(
            f"<figure>{drawing}<figcaption>Figure {self._figures}. {escape(caption)}</figcaption></figure>"
        )

    def html(self) -> str:
        head = (
            '<meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{NOTHING_FROM_OUTSIDE}">'
            f"<title>{escape(self._title)}</title><style>{STYLE}</style>"
        )
        script = f"<script>{get_plotlyjs()}</script>" if self._figures else ""
        body = "\n".join(self._parts)
        return f'<!DOCTYPE html>\n<html lang="en"><head>{head}{script}</head><body>\n{body}\n</body></html>\n'


def _cell(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
