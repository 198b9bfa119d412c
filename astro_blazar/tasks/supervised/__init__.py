"""What classifying and detecting share: labels, folds, calibration and scores."""
