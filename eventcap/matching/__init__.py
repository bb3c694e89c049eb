"""Cross-modal matching of Wu et al.: which span does a sentence describe?"""
