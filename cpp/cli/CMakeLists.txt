# The sbm-mcmc program.
