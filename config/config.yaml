# The demo. Copy this file for your own data; docs/settings.md lists every setting.

# One file or several: VCF, BCF, HapMap, or the .bed or .pgen of a PLINK fileset.
genotypes: resources/demo/demo.vcf.gz

# Optional: a `sample` column, and any others to colour the report by.
samples: resources/demo/samples.tsv

# Settings that are often changed, at their defaults:
# out: results
# pca:
#   components: 10
# qc:
#   min_maf: 0.01
# ld:
#   prune: true
