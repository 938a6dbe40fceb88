"""The latent growth model of Almond, Tokac and Al Otaiba (2012), and its sampler.

Each child has an unseen *level* at each occasion, of which every measure is a noisy straight-line
function. `parameters` has the model's unknowns, `gibbs` one sweep over them, and `sampler` repeats
sweeps until they converge.

The solver here is numpy's, which outruns scipy's on stacks of small matrices.
"""
