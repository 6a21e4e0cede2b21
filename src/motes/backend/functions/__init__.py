"""Kernel functions: typed Python with loops and branches, compiled to native code.

A kernel function is an ordinary function that keeps to the subset below. `entries.bound` and
`entries.code_of` compile it together with all that it calls, once for each set of argument types.

Numbers
    An `int` is an i64 and a `float` an f64. An element of a float32 array stays an f32, as in
    NumPy, and a constant takes the type of whatever it meets. A variable keeps the type that it is
    first given. `int` needs a finite number; `//` and `%` are for whole numbers and a divisor that
    is not 0; `and` and `or` give conditions. Nothing is fused or reordered.
Vectors
    A row of float32 whose length is fixed is a SIMD vector, on which arithmetic works lane by lane.
    `intrinsics` has the rest.
Arrays
    They are contiguous, and can be indexed, sliced along the first axis, viewed, reshaped and
    filled. A record's fields are attributes. `np.empty` of a constant size lives on the stack.
    A negative index does not count from the end, and no index is checked unless the environment
    has `MOTES_CHECK_INDICES=1`.
Tuples and structs
    Tuples, named or not, exist only while compiling, so loops and comprehensions over them are
    unrolled. A `blocks.Struct` is shared with Python. Both may have methods and properties.
Constants
    A module's globals, and a parameter that is annotated `Const`, are known while compiling. Of an
    `if` on such a value, only the branch that is taken is compiled.
Generators
    A function that yields is *resumable*: it returns a request to the host, and goes on from there
    when it is called again. See `requests`. A `yield` must come before any other work in its
    statement, and not inside an unrolled loop.
"""
