"""`python -m onnx_rewrite`, for where the scripts folder is not on PATH."""

import os
import sys

from onnx_rewrite import program_path

if __name__ == "__main__":
    program = str(program_path())
    os.execv(program, [program, *sys.argv[1:]])
