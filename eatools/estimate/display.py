"""Text and notebook display for the result objects."""

from html import escape

import pandas as pd


class Displayed:
    """A result that shows itself as a few sentences and tables."""

    def parts(self) -> list[str | pd.DataFrame]:
        """Return the sentences and tables, in order."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(part if isinstance(part, str) else as_text(part) for part in self.parts())

    def _repr_html_(self) -> str:
        body = "".join(
            f"<p>{escape(part)}</p>"
            if isinstance(part, str)
            else part.to_html(max_rows=20, border=0, **_NUMBERS)
            for part in self.parts()
        )
        # These classes stop MathJax from reading two dollar signs in names as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def as_text(table: pd.DataFrame) -> str:
    """Lay out a table as results print it."""
    return table.to_string(max_rows=20, **_NUMBERS)


_NUMBERS = {"float_format": "{:.3f}".format, "na_rep": "-"}
