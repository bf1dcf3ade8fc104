"""Translates, builds and runs MSL for the translator's and the library's tests."""
