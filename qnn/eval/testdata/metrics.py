"""Writes metrics.json: random predictions, with scikit-learn's scores and Platt scaling of them."""

import json
from pathlib import Path

import numpy as np
import sklearn
from sklearn import calibration, metrics

rng = np.random.default_rng(0)
cases = []
for class_count in (2, 4):
    for has_ties in (False, True):
        for is_weighted in (False, True):
            y = rng.choice(class_count, 60, p=[0.8, 0.2] if class_count == 2 else [0.4, 0.3, 0.2, 0.1])
            odds = rng.integers(1, 4 if has_ties else 1000, (60, class_count)) * (1 + np.eye(class_count)[y])
            p = odds / odds.sum(axis=1, keepdims=True)
            predicted, scores = p.argmax(axis=1), p[:, 1] if class_count == 2 else p
            w = rng.integers(0, 9, 60) / 2 if is_weighted else None
            case = {"Actual": y, "Predicted": predicted, "Probabilities": p, "Weights": w}
            case["Expected"] = [
                metrics.accuracy_score(y, predicted, sample_weight=w),
                metrics.balanced_accuracy_score(y, predicted, sample_weight=w),
                metrics.f1_score(y, predicted, average="macro", sample_weight=w),
                metrics.f1_score(y, predicted, average="binary" if class_count == 2 else "macro", sample_weight=w),
                metrics.roc_auc_score(y, scores, multi_class="ovr", sample_weight=w),
                metrics.average_precision_score(y, scores, sample_weight=w),
                metrics.log_loss(y, p, sample_weight=w),
                metrics.brier_score_loss(y, scores, sample_weight=w),
            ]
            if class_count == 2 and not is_weighted:
                case["Platt"] = calibration._sigmoid_calibration(np.log(p[:, 1] / p[:, 0]), y)
            cases.append(json.dumps(case, default=np.ndarray.tolist, separators=(",", ":")))
text = f'{{"Version":"{sklearn.__version__}","Cases":[\n' + ",\n".join(cases) + "\n]}\n"
Path(__file__).with_suffix(".json").write_text(text)
