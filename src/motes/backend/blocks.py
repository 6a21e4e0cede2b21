"""Memory that Python shares with native code: eight-byte slots, by number or by name.

A slot holds a number or an address, and is the same size on every target. A block keeps alive
whatever its addresses point to, and lists it in `held`, so that all the memory behind one block can
be found and copied to another machine.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from types import UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    ClassVar,
    NamedTuple,
    TypeAlias,
    TypeVar,
    Union,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
)

import numpy as np

SLOT_BYTES = 8

Memory: TypeAlias = "np.ndarray | ArgumentBlock | Struct"
"""Whatever a slot can point to."""

Entry = Callable[[int, int, int], int]
"""Compiled code. It takes the address of a block and two whole numbers, usually a range of rows."""

entry_at: Callable[[int], Entry] = ctypes.CFUNCTYPE(
    ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64
)


class ArgumentBlock:
    """Slots by number: the arguments of one piece of native code."""

    def __init__(self, slots: int) -> None:
        self.words = (ctypes.c_int64 * slots)()
        self.address = ctypes.addressof(self.words)
        self.held: dict[int, Memory] = {}

    def __setitem__(self, slot: int, value: "float | np.float32 | Memory | None") -> None:
        """Stores a number in its own type, or the address of some memory."""
        if isinstance(value, np.float32):
            ctypes.c_float.from_buffer(self.words, SLOT_BYTES * slot).value = float(value)
        elif isinstance(value, float):
            ctypes.c_double.from_buffer(self.words, SLOT_BYTES * slot).value = value
        elif value is None or isinstance(value, int):
            self.words[slot] = value or 0
            self.held.pop(slot, None)
        elif self.held.get(slot) is not value:
            self.point(slot, value, address_of(value))

    def point(self, slot: int, memory: Memory, address: int) -> None:
        """Stores an address that lies somewhere in that memory."""
        self.held[slot], self.words[slot] = memory, address


class StructField(NamedTuple):
    """Where a field of a `Struct` is, and what it holds."""

    slot: int
    kind: type
    """`int`, `float`, `bool`, `np.ndarray`, `Sequence`, `ArgumentBlock` or a struct's class."""
    element: object = None
    """An array's dtype, or the class of a sequence's structs."""
    shape: tuple[int, ...] = ()
    """Each side that is -1 is known only at run time, and takes a slot after the address."""


class Struct(object if TYPE_CHECKING else ctypes.Structure):  # type: ignore[misc]
    """Slots by name: state that Python and kernel functions both use as attributes.

    Declare one with `@struct`, as a dataclass is declared. A field is an `int`, `float` or `bool`;
    an array, as `Annotated[np.ndarray, dtype]` or `Annotated[np.ndarray, dtype, (-1, 4)]`; an
    `ArgumentBlock`; another struct, which may be None; or a `Sequence` of structs. Kernel functions
    can change numbers and what arrays hold, but only Python can point a field elsewhere.
    """

    fields: ClassVar[dict[str, StructField]] = {}
    slots: ClassVar[int] = 0
    _defaults: ClassVar[dict[str, object]] = {}

    def __init__(self, **values: object) -> None:
        self.held: dict[int, Memory] = {}
        for name, value in (self._defaults | values).items():
            if name not in self.fields:
                raise TypeError(f"{type(self).__name__} has no field {name}")
            setattr(self, name, value)


S = TypeVar("S", bound=Struct)


@dataclass_transform(kw_only_default=True)
def struct(cls: type[S]) -> type[S]:
    """Lays out a `Struct` from its annotations."""
    cls.fields, cls._defaults = dict(cls.fields), dict(cls._defaults)
    layout: list[tuple[str, type]] = []
    for name, annotation in cls.__annotations__.items():
        field = cls.fields[name] = _field(cls.slots, annotation)
        default = vars(cls).get(name, 0)
        if not isinstance(default, int | float) or default:
            cls._defaults[name] = default
        if field.kind in (int, float, bool):
            layout.append((name, ctypes.c_double if field.kind is float else ctypes.c_int64))
        else:
            setattr(cls, name, _PointerField(name, field))
            words = 1 + field.shape.count(-1)
            layout += [(f"_{name}_{n}", ctypes.c_int64) for n in range(words)]
        cls.slots += 1 + field.shape.count(-1)
    setattr(cls, "_fields_", layout)  # noqa: B010
    return cls


def _field(slot: int, annotation: object) -> StructField:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        _, dtype, *shape = arguments
        return StructField(slot, np.ndarray, np.dtype(dtype), shape[0] if shape else (-1,))
    if origin is Sequence:
        return StructField(slot, Sequence, arguments[0], (-1,))
    kind = arguments[0] if origin in (Union, UnionType) else annotation
    if not isinstance(kind, type):
        raise TypeError(f"a struct cannot hold {annotation}")
    return StructField(slot, kind)


class _PointerField:
    """Sets a field that holds an address. Having no `__get__`, it is read as any attribute is."""

    def __init__(self, name: str, field: StructField) -> None:
        self._name, self._field = name, field

    def __set__(self, owner: Struct, value: "Memory | Sequence[Struct] | None") -> None:
        field, sides = self._field, []
        if isinstance(value, Sequence):
            memory: Memory | None = _addresses_of(value)
            sides = [len(value)]
        else:
            memory = value
        if isinstance(value, np.ndarray):
            pairs = list(zip(field.shape, value.shape, strict=True))
            if value.dtype != field.element or any(a not in (-1, b) for a, b in pairs):
                raise TypeError(f"{self._name} must be {field.element} of shape {field.shape}")
            sides = [side for wanted, side in pairs if wanted == -1]
        words = [0 if memory is None else address_of(memory), *sides]
        start = address_of(owner) + SLOT_BYTES * field.slot
        slots = cast(list[int], (ctypes.c_int64 * len(words)).from_address(start))
        # No call parts these, so Ctrl+C cannot leave an address without its memory.
        slots[:], owner.__dict__[self._name] = words, value
        if memory is not None:
            owner.held[field.slot] = memory
        elif field.slot in owner.held:
            del owner.held[field.slot]


def _addresses_of(structs: Sequence[Struct]) -> ArgumentBlock:
    block = ArgumentBlock(len(structs))
    for slot, item in enumerate(structs):
        block[slot] = item
    return block


@struct
class HostObject(Struct):
    """A struct that native code can name in a request, for Python to find again."""

    handle: int = 0

    def __init__(self, **values: object) -> None:
        super().__init__(handle=id(self), **values)


def host_object_at(address: int) -> HostObject:
    return cast(HostObject, ctypes.py_object.from_address(address).value)


def address_of(memory: Memory) -> int:
    if isinstance(memory, ArgumentBlock):
        return memory.address
    if isinstance(memory, Struct):
        return ctypes.addressof(cast(ctypes.Structure, memory))
    if not memory.flags.c_contiguous:
        raise TypeError("native code needs contiguous arrays")
    return memory.ctypes.data


def reachable(roots: Iterable[Memory]) -> list[Memory]:
    """The roots, and all the memory that they lead to."""
    found = list({id(root): root for root in roots}.values())
    seen = set(map(id, found))
    for memory in found:
        for held in () if isinstance(memory, np.ndarray) else memory.held.values():
            if id(held) not in seen:
                seen.add(id(held))
                found.append(held)
    return found


def size_of(memory: Memory) -> int:
    """The size in bytes."""
    if isinstance(memory, np.ndarray):
        return memory.nbytes
    return SLOT_BYTES * (memory.slots if isinstance(memory, Struct) else len(memory.words))


def array_at(address: int, dtype: "np.typing.DTypeLike", count: int) -> np.ndarray:
    """A view of memory that something else keeps alive."""
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), dtype)
