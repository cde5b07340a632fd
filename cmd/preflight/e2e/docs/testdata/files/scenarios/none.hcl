# Something for the sample of include to match. A scenario here would have to be included by every sample.
