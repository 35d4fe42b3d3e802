"""The image metrics of Table 4 in Parraga et al., "Aesthetics Without Semantics", and a registry for further ones.

`registry` lists them and `measuring` computes them. Listing imports neither SciPy nor torch.
"""
