"""Checks each NAME.onnx in a directory, runs it on NAME.in.json, and writes NAME.out.json."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

for path in Path(sys.argv[1]).glob("*.onnx"):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    rows = np.array(json.loads(path.with_suffix(".in.json").read_text())["X"], dtype=np.float64)
    probabilities, labels = session.run(["probabilities", "label"], {"features": rows})
    metadata = {key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()}
    result = {"Probabilities": probabilities.tolist(), "Labels": labels.tolist(), "Metadata": metadata}
    path.with_suffix(".out.json").write_text(json.dumps(result))
