# A calibrated text classifier, fitted on labelled training items and mined failures.
_target_: coevo.judges.classifier.ClassifierJudge
name: classifier
