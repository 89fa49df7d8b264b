"""Export the zoo into .cache/zoo. Each model gets NAME.onnx, and one set of inputs in NAME.npz."""

import argparse

from models.zoo import NAMES, export_missing

parser = argparse.ArgumentParser(prog="./dev zoo", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
names = parser.parse_args().names
if unknown := sorted(set(names) - set(NAMES)):
    parser.error(f"the zoo has no {', '.join(unknown)}. It has {', '.join(NAMES)}")
export_missing(names or NAMES)
