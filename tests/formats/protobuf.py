"""Nested protobuf messages as dictionaries, for examples and for talking to Perfetto's engine."""

import struct

from protocol_buffers import varint


class Fixed64(int):
    pass


def field(number, value):
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, float | Fixed64):
        return varint(number << 3 | 1) + struct.pack(
            "<Q" if isinstance(value, int) else "<d", value
        )
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, dict):
        value = encode(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def encode(message):
    """`message` maps field numbers to values. A list is a repeated field, and a dict a message."""
    return b"".join(field(number, value) for number, value in message.items())


def take_varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return number, at


def unpack_varints(data):
    at = 0
    while at < len(data):
        number, at = take_varint(data, at)
        yield number - (number >> 63 << 64)


def decode(data):
    """Maps each field number to the list of its values, which are numbers or bytes."""
    message, at = {}, 0
    while at < len(data):
        tag, at = take_varint(data, at)
        if tag & 7 == 0:
            value, at = take_varint(data, at)
        else:
            size, at = take_varint(data, at) if tag & 7 == 2 else ({1: 8, 5: 4}[tag & 7], at)
            value, at = data[at : at + size], at + size
        message.setdefault(tag >> 3, []).append(value)
    return message
