"""Bounds on input, far above real shaders, so that a runaway source is refused promptly."""

MIB = 1 << 20

SOURCE_BYTES = 16 * MIB  # With its headers pasted in.
INCLUDE_DEPTH = 128
INCLUDE_COUNT = 10_000
LINKED_OBJECTS = 1_000
EXPANDED_BYTES = 16 * MIB
PREPROCESSOR_BYTES = 1024 * MIB
PREPROCESSOR_CPU_SECONDS = 4
PREPROCESSOR_WAIT_SECONDS = 30
