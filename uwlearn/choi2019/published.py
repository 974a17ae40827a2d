"""The paper's settings and results, with a value for each of FEATURES."""

FEATURES = {
    "pcsdm-abs": "pCSDM abs",
    "pcsdm": "pCSDM complex",
    "mcsdm-abs": "mCSDM abs",
    "mcsdm": "mCSDM complex",
}
LEARNERS = {"rf": "RF", "svm": "SVM", "fnn": "FNN", "vgg16": "CNN"}

# Table 1, where its values came from a search.
SETTINGS: dict[str, dict[str, tuple]] = {
    "rf": {"trees": (256, 256, 64, 32), "max_features": ("log2", "log2", "sqrt", "log2")},
    "svm": {"costs": (10, 10, 100, 100), "gammas": (0.01, 0.1, 0.1, 0.1)},
}

# Table 2: percent error on TEST1's test split, and on TEST2.
ERRORS = {
    "rf": ((7.09, 12.12), (2.79, 2.85), (2.52, 3.73), (2.17, 4.97)),
    "svm": ((3.20, 5.49), (1.72, 2.18), (1.49, 2.49), (1.83, 2.38)),
    "fnn": ((4.81, 7.56), (1.95, 2.28), (1.60, 1.76), (1.72, 1.97)),
    "vgg16": ((3.43, 7.67), (1.49, 1.87), (0.92, 1.97), (1.14, 2.49)),
}
