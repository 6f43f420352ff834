"""Background sources: splits, covariance, calibration and the likelihood ratio."""
