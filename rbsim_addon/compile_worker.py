"""The script that compiles, in a process of its own. Its input is a pickled model, or None for the whole engine."""

import pickle
import sys
import warnings

import rbsim.compiler

if __name__ == "__main__":
    warnings.simplefilter("error", rbsim.compiler.CacheWarning)
    rbsim.compiler.precompile(pickle.load(sys.stdin.buffer))
