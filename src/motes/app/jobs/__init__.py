"""What renders and exports share.

A `job` says what to show. The `frame_renderer` draws it and encodes segments, short runs of frames,
which `stores` keeps until they are joined. On a `cluster`, each `worker` gets the job as a
`bundle`.
"""
