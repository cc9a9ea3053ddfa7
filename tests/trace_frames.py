"""A decoder of rls's traces, written from docs/trace-format.md alone."""

import itertools
import struct
from collections import defaultdict

PREAMBLE_SIZE = 12


def varints(data):
    value = shift = 0
    for byte in data:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield value
            value = shift = 0


def fields(message):
    found, rest = defaultdict(list), iter(message)
    for tag in varints(rest):
        value = next(varints(rest))
        found[tag >> 3].append(bytes(itertools.islice(rest, value)) if tag & 7 == 2 else value)
    return found


def frames(data):
    """The offset of each whole frame's end, with its batch and events."""
    at = PREAMBLE_SIZE
    while at + 8 <= len(data):
        batch_size, events_size = struct.unpack_from("<II", data, at)
        middle = at + 8 + batch_size
        if middle + events_size > len(data):
            return
        yield middle + events_size, fields(data[at + 8 : middle]), fields(data[middle : middle + events_size])
        at = middle + events_size
