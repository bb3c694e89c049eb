"""The semantic descriptor (Sm) of Estevam et al.: codebook, co-occurrence, GloVe."""
