"""GRPO, DPO and SFT on TRL."""
