"""Reads back what rls-plot and rls-report wrote."""

import csv
import xml.etree.ElementTree as ElementTree

import numpy as np
from PIL import Image


def write_page(rls, *words):
    rls("rls-report", "--html", "r.html", *words)
    return (rls.folder / "r.html").read_text()


def svg_texts(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def read_csv(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def rasterize(rls, name):
    if name.endswith(".pdf"):
        rls("pdftoppm", "-r", 180, "-png", "-singlefile", name, name)
    elif name.endswith(".svg"):
        rls("rsvg-convert", "--dpi-x", 180, "--dpi-y", 180, "-o", f"{name}.png", name)
    with Image.open(rls.folder / (name if name.endswith(".png") else f"{name}.png")) as image:
        return np.asarray(image.convert("RGB")).astype(int)


def margins(pixels):
    """Blank pixels at the top, bottom, left and right."""
    ink = pixels.min(axis=2) < 240
    rows, columns = ink.any(axis=1), ink.any(axis=0)
    return [int(line.argmax()) for line in (rows, rows[::-1], columns, columns[::-1])]


def area(pixels, color):
    return int((np.abs(pixels - color).max(axis=2) <= 1).sum())
