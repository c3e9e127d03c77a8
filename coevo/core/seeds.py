"""Seeds that depend on what they are for, not on what ran before."""

import hashlib


def derive_seed(*parts: object) -> int:
    """A 31-bit seed that is the same for the same parts in every process."""
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()
    return int.from_bytes(digest, "big") >> 1
