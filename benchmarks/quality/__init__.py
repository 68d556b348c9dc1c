"""How good and how safe suggestions are: run the systems, rate them blind, print the tables."""
