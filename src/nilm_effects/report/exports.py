"""The page's figures, tables and methods as files for a paper. Names in them stay text."""

import base64
import re
from pathlib import Path

from nilm_effects.files import whole, write_text
from nilm_effects.names import snake
from nilm_effects.report.cells import Table
from nilm_effects.report.figures import Picture

FOLDER = "report_files"
LONG_FROM = 40  # rows, from which a table may break across pages
LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"},
    **{"*": "{*}", "\u2212": "$-$", "\u2013": "--", "\u00d7": r"$\times$", "†": r"$\dagger$"},
    **{"λ": r"$\lambda$", "²": "$^2$", "₂": "$_2$", "\n": " ", "\r": " ", "`": r"\`{}"},
}


class Exports:
    """One study's. The template hands over each part as it shows it."""

    def __init__(self, folder: Path, simulated: bool) -> None:
        self.folder, self.simulated = folder / FOLDER, simulated
        self.names: set[str] = set()
        self.folder.mkdir(parents=True, exist_ok=True)

    def figure(self, picture: Picture, section: str) -> tuple[str, str]:
        """Its name, and its address for the page."""
        name = self._name(section, picture.name)
        for suffix, content in picture.drawing._asdict().items():
            with whole(self.folder / f"{name}.{suffix}") as scratch:
                scratch.write_bytes(content)
        return name, f"data:image/svg+xml;base64,{base64.b64encode(picture.drawing.svg).decode()}"

    def table(self, table: Table, section: str) -> str:
        first_words = " ".join(re.split("[.,:(]", table.caption)[0].split()[:6])
        name = self._name(section, table.name or first_words)
        about = [section, "Simulated data" * self.simulated, table.caption]
        caption = ". ".join(filter(None, about))
        write_text(self.folder / f"{name}.tex", _tabular(table._replace(caption=caption)))
        return name

    def methods(self, paragraph: str) -> str:
        write_text(self.folder / "methods.txt", paragraph + "\n")
        write_text(self.folder / "methods.tex", latex(paragraph) + "\n")
        return paragraph

    def _name(self, section: str, what: str) -> str:
        parts = (re.sub("[^a-z0-9_]", "", snake(part))[:50] for part in (section, what))
        name = stem = "-".join(filter(None, parts)) or "table"
        count = 1
        while name in self.names:
            count += 1
            name = f"{stem}-{count}"
        self.names.add(name)
        return name


def latex(text: str) -> str:
    return "".join(LATEX.get(letter, letter if letter.isprintable() else " ") for letter in text)


def _tabular(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(latex(str(cell)) for cell in cells) + r" \\"

    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    caption = f"\\caption{{{latex(table.caption)}.}}"
    head = [r"\toprule", line(table.header), r"\midrule"]
    body = [*map(line, table.rows), *[r"\midrule"] * bool(table.totals), *map(line, table.totals)]
    if len(table.rows) >= LONG_FROM:
        start = ["% Needs booktabs and longtable.", f"\\begin{{longtable}}{{{columns}}}"]
        lines = [*start, caption + r" \\", *head, r"\endhead", *body, r"\bottomrule"]
        return "\n".join([*lines, r"\end{longtable}", ""])
    start = ["% Needs booktabs and adjustbox.", r"\begin{table}", r"\centering", caption]
    start += [r"\begin{adjustbox}{max width=\linewidth}", f"\\begin{{tabular}}{{{columns}}}"]
    end = [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", r"\end{table}", ""]
    return "\n".join([*start, *head, *body, *end])
