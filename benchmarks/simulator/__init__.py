"""Simulated text sessions whose truth is known: is the learner causal and multi-stage?"""
