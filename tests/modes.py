"""Put this thread in another floating-point mode, as a careless library would."""

import ctypes
import platform
import struct
import sys
from contextlib import contextmanager

import pytest

needs_x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"),
    reason="the layout of C's floating-point environment is known only for Linux on x86-64",
)

# Bits of the MXCSR register, which is the last four bytes of the 32-byte environment.
FLUSHING = {"flush to zero": 0x8000, "denormals are zero": 0x0040, "fast math": 0x8040}
ROUNDING = {"downward": 0x2000, "upward": 0x4000, "toward zero": 0x6000}
MODES = FLUSHING | ROUNDING
MODE_BITS = 0xE040
MXCSR_OFFSET = 28


def environment():
    state = ctypes.create_string_buffer(32)
    assert ctypes.CDLL("libm.so.6").fegetenv(state) == 0
    return state


def current_bits():
    return struct.unpack_from("I", environment(), MXCSR_OFFSET)[0] & MODE_BITS


@contextmanager
def mode(name):
    libm, before, changed = ctypes.CDLL("libm.so.6"), environment(), environment()
    (register,) = struct.unpack_from("I", changed, MXCSR_OFFSET)
    struct.pack_into("I", changed, MXCSR_OFFSET, register & ~MODE_BITS | MODES[name])
    assert libm.fesetenv(changed) == 0
    try:
        yield
    finally:
        libm.fesetenv(before)
