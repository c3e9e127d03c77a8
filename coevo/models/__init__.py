"""The base model, its role adapters, and prefix-shared scoring and sampling."""
