"""PCA of a matrix known by its products. Nothing here sees a file."""
