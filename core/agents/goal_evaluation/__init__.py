"""Evaluates a goal on small values: counterexamples, lemma conjectures and witnesses.

Lean exports the goal and its definitions as data, and an interpreter with a step limit runs them.
No result here is a verdict.
"""
