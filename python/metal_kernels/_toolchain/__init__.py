"""Turns MSL into a bundle's images.

CMake runs this package before the extension module exists, so it imports nothing from the rest of
metal_kernels, and nothing outside the standard library.
"""
