"""Print a Markdown page as Doxygen needs it. Usage: site_page.py PAGE

Doxygen knows neither GitHub's anchors for headings, nor words after a fence's language.
"""

import re
import sys
from pathlib import Path


def label(page: str, anchor: str = "") -> str:
    return "_".join(filter(None, ("manual", Path(page).stem, anchor))).replace("-", "_")


def converted(page: str, text: str) -> str:
    def heading(match: re.Match[str]) -> str:
        anchor = re.sub(r"[^\w -]", "", match[2].lower()).replace(" ", "-")
        name = label(page, anchor if len(match[1]) > 1 else "")
        return f"{match[1]} {match[2].replace('`', '')} {{#{name}}}"

    def link(match: re.Match[str]) -> str:
        words, target, anchor = match[1].replace("`", ""), match[2], match[3] or ""
        if target.endswith(".md") or not target:
            return f"[{words}](#{label(target or page, anchor)})"
        # The site holds no other file of the checkout.
        path = target.removeprefix("../")
        return f"`{path}`" if words == path else f"{words} (`{path}`)"

    parts = re.split(r"(?ms)(^```.*?^```$)", text)
    for place, part in enumerate(parts):
        if place % 2 == 1:
            parts[place] = re.sub(
                r"\A```(cpp|c\+\+)?.*", lambda m: "```cpp" if m[1] else "```", part
            )
        else:
            part = re.sub(r"(?m)^(#+) (.*)$", heading, part)
            parts[place] = re.sub(r"(?<!!)\[([^]]+)\]\((?!http)([^)#]*)(?:#([^)]+))?\)", link, part)
    return "".join(parts)


if __name__ == "__main__":
    print(converted(sys.argv[1], Path(sys.argv[1]).read_text()))
