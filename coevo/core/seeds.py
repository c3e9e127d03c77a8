"""Seeds that depend on what they are for, not on what ran before."""

import hashlib

from coevo.core.encoding import encode


def derive_seed(*parts: object) -> int:
    """A 31-bit seed that is the same for the same parts in every process."""
    hashed = hashlib.blake2b(encode(parts).encode(), digest_size=4).digest()
    return int.from_bytes(hashed, "big") >> 1


def digest(*parts: object) -> str:
    """A name that is the same for the same parts in every process."""
    return hashlib.sha256(encode(parts).encode()).hexdigest()
