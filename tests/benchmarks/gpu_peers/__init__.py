"""GPU peers of the benchmarks. They were written for this comparison, and are not published packages.

    python3 -m gpu_peers INPUTS [NAME]... [--cpu] [--short]
    python3 -m gpu_peers --list

tests/benchmarks must be on PYTHONPATH. INPUTS holds the files of all the make_inputs.py scripts, and a NAME is a
problem or a family. Each problem prints one line of JSON, and the exit status is 1 unless all are `ok`.

A peer has the precision, method and tolerances of its family's peer.py. `seconds` is the best of two warm calls, from
NumPy inputs to NumPy results, with the tables, the capture of CUDA graphs and the saved frames. Compiling, cuFFT's
planning and the filling of CuPy's pools of device and pinned memory happen in a call before those. `error` is that of
targets.toml; a problem that has no target gives an `answer` to compare.

--cpu rehearses without a card: g++ compiles the same kernels, and NumPy stands in for cuFFT and cuBLAS. --short shrinks
the problems, and `error` is then against brute force, a plain NumPy solver or an invariant. The peers need NumPy and
CuPy 14 (with --cpu, g++), and the filters need JAX.
"""
