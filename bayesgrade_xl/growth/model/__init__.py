"""The latent growth model of Almond, Tokac and Al Otaiba (2012), and its sampler."""
