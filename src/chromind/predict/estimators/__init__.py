"""The regression and the classifier, as scikit-learn estimators."""
