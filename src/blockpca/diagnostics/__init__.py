"""What a spectrum says about samples and PCs. Nothing here sees a file."""
