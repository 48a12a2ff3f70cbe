"""A small clinic: turns of the sample photo as its patients, and a model that does badly on them."""

from dataclasses import replace

import numpy as np
from PIL import Image

from avviewer.analysis.model import Model, shipped_model
from avviewer.formats.label_maps import write_label_map
from avviewer.network.weights import shipped_weights


def write_clinic(folder, rgb, flags, count, swapped=0):
    (folder / "images").mkdir(parents=True)
    for index in range(count):
        photo, labels = (np.rot90(each[:, :: 1 if index < 4 else -1], index) for each in (rgb, flags))
        if index < swapped:
            labels = np.uint8([0, 2, 1, 3, 4, 6, 5, 7])[labels]
        Image.fromarray(photo).save(folder / f"images/{index}.png", compress_level=1)
        write_label_map(folder / f"av/{index}.png", np.ascontiguousarray(labels))
    return folder


def weak_model():
    """Its ensemble leans toward veins, and its network draws vessels too thin."""
    weights, ensemble = dict(shipped_weights()), shipped_model().ensemble
    weights["head.bias"] = weights["head.bias"] - np.float32(np.arange(24) < 16)
    linear = np.append(np.zeros(len(ensemble.linear) - 1), -10)
    return Model(replace(ensemble, linear=linear, blend=np.array([1, 0.5, 1])), weights)
