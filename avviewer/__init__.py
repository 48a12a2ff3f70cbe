"""AV Viewer: find, label and correct the arteries and veins in fundus photos."""

import os

# On being imported, onnxruntime stores a device id and queues events for upload, unless this is set by then. Every
# process that runs our code passes here first: the window, the packaged app, a worker, a program that uses the API.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
