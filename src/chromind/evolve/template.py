"""A user's own SVG, with `{{gene}}` wherever a gene's value goes.

Values go into the parsed tree, never into the markup, and every drawing is rebuilt from a list of
harmless elements. So neither a template nor a value can run script or load from elsewhere.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from chromind.errors import ChromindError, unknown
from chromind.evolve.genes import Gene, Value
from chromind.evolve.space import Design, Space
from chromind.io.files import decode_text
from chromind.options import as_list, checked

MAX_TEMPLATE_CHARACTERS = 5_000_000

_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_DRAWN = re.compile(
    "svg|g|defs|symbol|use|path|rect|circle|ellipse|line|polyline|polygon|text|tspan|textPath|"
    "image|style|linearGradient|radialGradient|stop|pattern|clipPath|mask|marker|filter|"
    "fe[A-Z][A-Za-z]+"
)
_UNSEEN = ("title", "desc", "metadata")
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_INSIDE = r"#|data:(image/(png|jpe?g|gif|webp)|font/\w+);base64,"
# A backslash could spell any of the others in CSS.
_REACHES_OUT = re.compile(rf"""\\|@import|image-set|src\(|url\((?!\s*['"]?({_INSIDE}))""", re.I)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

# A gene, another gene, and the alleles of it that show the first.
_Rule = tuple[int, int, list[int]]


@checked
def template_space(
    svg: str | Path,
    genes: Sequence[Gene],
    only_if: Mapping[str, Mapping[str, Sequence[Value]]] | None = None,
) -> Space:
    """The designs that an SVG template makes.

    Parameters
    ----------
    svg
        The template's text or its `Path`, with `{{gene}}` wherever a gene's value goes.
    genes
        A gene for each name in the template.
    only_if
        Genes that do not always show, so that look-alikes share their evidence: `{"angle": {"form":
        ["#star"]}}` says that the angle matters only to the star.

    Returns
    -------
    Space
        It draws a design by filling in the template.

    Examples
    --------
    >>> svg = '<svg viewBox="0 0 9 9"><circle r="4" fill="{{fill}}"/></svg>'
    >>> template_space(svg, [Gene("fill", ["red", "blue"])]).size
    2
    """
    root = _parse(decode_text(svg.read_bytes(), svg) if isinstance(svg, Path) else svg)
    space = Space(tuple(as_list(genes)), partial(_draw, root))
    used = set(_PLACEHOLDER.findall(ElementTree.tostring(_without_extras(root), "unicode")))
    for name in sorted(used):
        space.gene(name)
    for name in space.names:
        if name not in used:
            raise ChromindError(
                f"The template never uses {{{{{name}}}}}. Add it, or drop the gene."
            )
    for gene in space.genes:
        if any(_NOT_XML.search(str(value)) for value in gene.values):
            raise ChromindError(f"A value of {gene.name} holds a control character.")
    # Try every text now, rather than in front of a participant.
    most = max((len(gene) for gene in space.genes if gene.kind != "continuous"), default=1)
    for design in space.decode(np.arange(most)[:, None] % space.lengths):
        space.draw(design)
    rules = [
        _rule(space, name, other, values)
        for name, needs in (only_if or {}).items()
        for other, values in needs.items()
    ]
    return Space(space.genes, space.draw, partial(_merge_hidden, rules))


def _parse(svg: str) -> Element:
    if len(svg) > MAX_TEMPLATE_CHARACTERS:
        raise ChromindError("The template is over 5 MB. Shrink the pictures in it.")
    try:
        root = ElementTree.fromstring(svg.lstrip())
    except ElementTree.ParseError as error:
        raise ChromindError(f"The template is not valid SVG: {error}.") from error
    if _name(root) != "svg":
        raise ChromindError("The template must be one <svg> element.")
    if "viewBox" not in root.attrib:
        raise ChromindError('The template\'s <svg> needs a viewBox, such as viewBox="0 0 100 100".')
    return root


def _name(element: Element) -> str:
    return element.tag.removeprefix(f"{{{_SVG}}}")


def _without_extras(element: Element) -> Element:
    """Drop, in place, what editors add and nobody sees, and take the namespaces off the rest."""
    element.tag = _name(element)
    named = {key.removeprefix(f"{{{_XLINK}}}"): value for key, value in element.items()}
    element.attrib = {k: v for k, v in named.items() if k[0] != "{" or k == _XML_SPACE}
    element[:] = [
        _without_extras(child)
        for child in element
        if _name(child)[0] != "{" and _name(child) not in _UNSEEN
    ]
    return element


def _draw(root: Element, design: Design) -> str:
    drawing = _filled(root, design)
    drawing.attrib = {k: v for k, v in drawing.items() if k not in ("width", "height")}
    drawing.set("xmlns", _SVG)
    return ElementTree.tostring(drawing, "unicode")


def _filled(element: Element, design: Design) -> Element:
    def fill(text: str | None) -> str:
        return _PLACEHOLDER.sub(lambda match: str(design[match[1]]), text or "")

    if not _DRAWN.fullmatch(element.tag):
        raise ChromindError(f"The template may only draw: remove its <{element.tag}>.")
    copy = Element(element.tag, {key: fill(value) for key, value in element.items()})
    copy.text, copy.tail = fill(element.text), fill(element.tail)
    copy.extend([_filled(child, design) for child in element])
    for key, value in copy.items():
        if key.lower().startswith("on"):
            raise ChromindError(f"The template may not run script: remove its {key}.")
        if (key.lower() == "href" and not re.match(_INSIDE, value)) or _REACHES_OUT.search(value):
            raise _outside(f"{key}={value[:60]!r}")
    if copy.tag == "style" and (len(copy) or _REACHES_OUT.search(copy.text)):
        raise _outside("its <style>")
    return copy


def _outside(what: str) -> ChromindError:
    return ChromindError(
        f"The template may not refer to anything outside itself, as {what} may. "
        "Embed pictures and fonts, and use no backslashes."
    )


def _rule(space: Space, name: str, other: str, values: Sequence[Value]) -> _Rule:
    if name not in space.names:
        raise unknown("gene", name, space.names)
    alleles = [space.gene(other).allele(value) for value in as_list(values)]
    return space.names.index(name), space.names.index(other), alleles


def _merge_hidden(rules: Sequence[_Rule], genotypes: np.ndarray) -> None:
    hidden = [(gene, ~np.isin(genotypes[:, other], alleles)) for gene, other, alleles in rules]
    for gene, rows in hidden:
        genotypes[rows, gene] = 0
