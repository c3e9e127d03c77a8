"""Hydra config groups. This is a package so that an installed coevo finds them."""
