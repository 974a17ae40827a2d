"""Train your own scikit-learn model on a data set's features.

uwsim generate --env maple4 --n 6010
python examples/train_sklearn.py data/maple4/test1.nc
"""

import sys

from sklearn.ensemble import ExtraTreesClassifier

import uwlearn
import uwsim


def main(path: str) -> float:
    data = uwsim.open_dataset(path)
    features, labels, split = (
        uwlearn.features(data, "mcsdm-abs"),
        data["submerged"].values,
        data["split"].values,
    )
    model = ExtraTreesClassifier(random_state=0).fit(features[split == 0], labels[split == 0])
    return 1 - model.score(features[split == 2], labels[split == 2])


if __name__ == "__main__":
    print(f"Test error: {main(sys.argv[1]):.2%}")
