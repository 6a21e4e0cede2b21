"""What users write: effects and their parts, in Python or TOML.

- The parts: `effect`, `emitter`, `scene`, `forces`, `interactions`, `contacts`, `rules`, `looks/`
  and `shapes/`. `values` has ranges, choices and curves.
- What they are made of: `description` turns a class's annotations into checked fields.
  `field_types` and `containers` are the types of constant fields, and `fields` has those that also
  take a formula. `validation` checks the parts against each other.
- Files: `effect_file` loads and saves through the `toml_*` modules, `source` finds an error's line,
  and `schema` describes the format to editors.
"""
