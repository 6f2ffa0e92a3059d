"""The two encodings of a dosage.

Calls: 2 bits a sample, holding the ALT dosage 0, 1, 2 or MISSING_CALL. Sample i of a row sits in
bits 2(i % 4) and up of byte i // 4, and the spare bits of the last byte read as missing.

Levels: 1 byte a sample, holding the dosage times LEVELS_PER_ALLELE, or MISSING_LEVEL.
"""

import numpy as np

MISSING_CALL = 3
MISSING_LEVEL = 255
# Exact for ploidies 1 to 6, 8, 10 and 12.
LEVELS_PER_ALLELE = 120

LEVEL_OF_CALL = np.array([0, LEVELS_PER_ALLELE, 2 * LEVELS_PER_ALLELE, MISSING_LEVEL], np.uint8)
DOSAGE_OF_LEVEL = np.append(np.arange(MISSING_LEVEL) / LEVELS_PER_ALLELE, np.nan)
DOSAGE_OF_CALL = DOSAGE_OF_LEVEL[LEVEL_OF_CALL]


def call_bytes(samples: int) -> int:
    """The length of a row of calls."""
    return (samples + 3) // 4
