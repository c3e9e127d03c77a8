# A calibrated text classifier, fitted on labelled training items and mined failures.
name: classifier
weight: 0.2
