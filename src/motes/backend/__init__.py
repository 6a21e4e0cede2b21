"""The back end: turns graphs and kernel functions into machine code, for any target.

There are two ways to write native code. A *graph* (`graphs/`) is straight-line arithmetic over
columns, and holds users' formulas. A *kernel function* (`functions/`) is typed Python with loops
and branches. Both write LLVM's text through `ir`, become a `Code`, take their arguments as
eight-byte slots (`blocks`), and are kept by `code_cache`. `jit` compiles for this processor, and
`wasm` for WebAssembly.
"""
