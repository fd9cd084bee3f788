"""Mix design: the leanest mixes that a model vouches for, and the trials that would teach it most."""
