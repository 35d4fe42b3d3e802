"""Testing the aesthetic hypothesis, in the network and with people."""
