"""Tests across participants: planned contrasts and cluster permutation tests."""
