"""Writes a collective as a Chakra execution trace: protobuf messages, each after its length."""

COLLECTIVE_NODE = 7
COLLECTIVES = {"all_reduce": 0, "all_gather": 2, "all_to_all": 6, "reduce_scatter": 7}


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def sized(payload: bytes) -> bytes:
    return varint(len(payload)) + payload


def field(number: int, value: int | bytes) -> bytes:
    return varint(number << 3) + varint(value) if isinstance(value, int) else varint(number << 3 | 2) + sized(value)


def attribute(name: str, value: int) -> bytes:
    """A node's `attr` that holds an `int64_val`."""
    return field(10, field(1, name.encode()) + field(9, value))


def trace(collective: str, size: int) -> bytes:
    """`size` is in bytes."""
    version = field(1, b"0.0.4")
    attributes = attribute("comm_type", COLLECTIVES[collective]) + attribute("comm_size", size)
    return sized(version) + sized(field(1, 0) + field(3, COLLECTIVE_NODE) + attributes)
