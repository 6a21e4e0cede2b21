"""The JSON Schema of effect files, made from the classes and their docstrings.

Beside the standard keywords, `x-kind` names the control that suits a field, and `x-group` its
heading. A description's first line is its summary.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from motes.model.description import (
    REQUIRED,
    Description,
    FieldInfo,
    fields_of,
    is_family,
    members,
    type_name,
)
from motes.model.effect import Effect
from motes.model.effect_file import FORMAT
from motes.model.emitter import GROUPS, Emitter, removable_fields
from motes.model.field_types import Schema
from motes.model.fields import Varying


def schema() -> Schema:
    classes = {cls.__name__: cls for cls in _subclasses(Description)}
    root = _of_class(Effect)
    version = {"const": FORMAT, "description": "The version of the file format."}
    root["properties"] = {"format": version, **root["properties"]}
    definitions = {"Value": _value()}
    while missing := sorted(_references([root, definitions]) - definitions.keys()):
        for name in missing:
            definitions[name] = _of_class(classes[name])
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **root, "title": "motes effect", "$defs": definitions}


def _value() -> Schema:
    vector = {"type": "array", "items": _reference("Value"), "minItems": 2, "maxItems": 3}
    return {
        "description": "A constant, a formula, a range, a choice or a curve.",
        "anyOf": [
            {"type": ["number", "string", "boolean"]},
            vector,
            *(_reference(cls.__name__) for cls in members(Varying).values()),
        ],
    }


def _of_class(cls: type[Description]) -> Schema:
    heading = {"title": cls.__name__, "description": help_of(cls)}
    if is_family(cls):
        types = members(cls)
        bare = [name for name, member in types.items() if not _required(member)]
        tables = [_reference(member.__name__) for member in types.values()]
        return heading | {"anyOf": [*tables, {"enum": bare}], "x-types": list(types)}
    properties = {name: _of_field(cls, field) for name, field in fields_of(cls).items()}
    required = _required(cls)
    if _is_typed(cls):
        properties = {"type": {"const": type_name(cls)}, **properties}
        required = ["type", *required]
    table = {"properties": properties, "required": required, "additionalProperties": False}
    return heading | {"type": "object"} | table


def _of_field(cls: type[Description], field: FieldInfo) -> Schema:
    found = field.type.schema() | {"description": help_of_fields(cls).get(field.name, "")}
    if field.default is not REQUIRED and field.default is not None:
        found["default"] = field.type.write(field.default)
    if cls is Emitter:
        found["x-group"] = next(group for group, names in GROUPS.items() if field.name in names)
        if field.name in removable_fields():
            _allow_false(found)
    return found


def _allow_false(schema: Schema) -> None:
    alone = {key: schema.pop(key) for key in ("$ref", "type") if key in schema}
    schema["anyOf"] = [*schema.get("anyOf", [alone]), {"const": False}]


def _is_typed(cls: type[Description]) -> bool:
    """Whether its table names a `type`, as the members of a family such as `Force` do."""
    return Description not in cls.__bases__ and not issubclass(cls, Varying | Effect)


def _required(cls: type[Description]) -> list[str]:
    return [name for name, field in fields_of(cls).items() if field.default is REQUIRED]


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _references(data: object) -> set[str]:
    if isinstance(data, dict):
        own = {data["$ref"].rpartition("/")[2]} if "$ref" in data else set()
        return own | _references(list(data.values()))
    return set().union(*map(_references, data)) if isinstance(data, list) else set()


def _subclasses(cls: type[Description]) -> list[type[Description]]:
    return [cls, *(found for each in cls.__subclasses__() for found in _subclasses(each))]


def help_of(cls: type) -> str:
    return _unwrapped(cls.__doc__ or "")


def help_of_fields(cls: type) -> dict[str, str]:
    """The docstring below each field. One that has none takes that of the field it overrides."""
    helps: dict[str, str] = {}
    for base in reversed(cls.__mro__[:-1]):
        helps |= _field_docstrings(base.__module__).get(base.__name__, {})
    return helps


@cache
def _field_docstrings(module: str) -> dict[str, dict[str, str]]:
    """By class and field. Python keeps no such docstrings, so they are read from the source."""
    try:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
    except (OSError, TypeError):  # It was typed into a prompt, or shipped without its source.
        return {}
    return {
        cls.name: {
            ast.unparse(field.target): _unwrapped(str(below.value.value))
            for field, below in pairwise(cls.body)
            if isinstance(field, ast.AnnAssign)
            and isinstance(below, ast.Expr)
            and isinstance(below.value, ast.Constant)
        }
        for cls in ast.walk(tree)
        if isinstance(cls, ast.ClassDef)
    }


def _unwrapped(docstring: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in docstring.split("\n\n"))
