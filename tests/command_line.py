"""Run the command line, and read what it wrote."""

import csv

import numpy as np
from PIL import Image

from avviewer.cli.main import main


def run(*arguments):
    return main([str(argument) for argument in arguments])


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def pixels(path):
    with Image.open(path) as image:
        return np.array(image)
