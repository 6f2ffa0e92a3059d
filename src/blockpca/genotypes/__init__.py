"""The dosage store and what is computed on packed genotypes."""
