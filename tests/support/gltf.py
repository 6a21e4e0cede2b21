"""Writes small glTF documents."""

import base64
import json

import numpy as np

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 2, 0)]
_CODES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf(dict):
    """One node with a mesh of one `primitive`, which is `TRIANGLE`."""

    def __init__(self):
        super().__init__(asset={"version": "2.0"}, accessors=[], bufferViews=[], buffers=[])
        self.primitive = {"attributes": {"POSITION": self.accessor(TRIANGLE)}}
        self.mesh, self.node = {"primitives": [self.primitive]}, {"mesh": 0}
        self.update(meshes=[self.mesh], nodes=[self.node], scenes=[{"nodes": [0]}])

    def view(self, rows, dtype="f4"):
        data = np.array(rows, f"<{dtype}").tobytes()
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        self["bufferViews"].append({"buffer": len(self["buffers"]), "byteLength": len(data)})
        self["buffers"].append({"uri": uri, "byteLength": len(data)})
        return {"bufferView": len(self["bufferViews"]) - 1}

    def accessor(self, rows, dtype="f4", **more):
        layout = {"componentType": _CODES[dtype], "type": _TYPES[np.size(rows[0])]}
        self["accessors"].append(self.view(rows, dtype) | layout | {"count": len(rows)} | more)
        return len(self["accessors"]) - 1

    def sparse_accessor(self, count, changes):
        """Vectors that are zero but for those given, by their row."""
        indices = self.view(list(changes), "u1") | {"componentType": _CODES["u1"]}
        values = self.view(list(changes.values()))
        sparse = {"count": len(changes), "indices": indices, "values": values}
        layout = {"componentType": _CODES["f4"], "type": "VEC3", "count": count}
        self["accessors"].append(layout | {"sparse": sparse})
        return len(self["accessors"]) - 1

    def rig(self, joints, *influences, **skin):
        """Each of `influences` is four joints and their weights, for every vertex alike."""
        numbers = list(range(len(self["nodes"]), len(self["nodes"]) + len(joints)))
        self["nodes"] += joints
        self["skins"], self.node["skin"] = [{"joints": numbers, **skin}], 0
        for n, (which, weights) in enumerate(influences):
            self.primitive["attributes"] |= {
                f"JOINTS_{n}": self.accessor([which] * 3, "u2"),
                f"WEIGHTS_{n}": self.accessor([weights] * 3, "u1", normalized=True),
            }

    def animate(self, path, times, values, interpolation="LINEAR", node=0):
        """Adds a channel to the first animation, which is named "Act"."""
        (animation,) = self.setdefault(
            "animations", [{"name": "Act", "channels": [], "samplers": []}]
        )
        target = {"node": node, "path": path}
        animation["channels"].append({"sampler": len(animation["samplers"]), "target": target})
        keys = {"input": self.accessor(times), "output": self.accessor(values)}
        animation["samplers"].append(keys | {"interpolation": interpolation})
        return self

    def shaped(self, vertices, faces):
        self.primitive["attributes"]["POSITION"] = self.accessor(vertices)
        self.primitive["indices"] = self.accessor(np.ravel(faces), "u4")
        return self

    def save(self, path):
        path.write_text(json.dumps(self))
        return path
