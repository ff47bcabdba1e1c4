"""What a loss says about probabilities: links, regret as a Bregman divergence, and explicit bounds."""
