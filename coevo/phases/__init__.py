"""The steps that an algorithm is made of."""
