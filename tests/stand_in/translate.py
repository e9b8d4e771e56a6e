"""Compiles CUDA source from the standard input for the stand-in driver, whose library is in the folder that is given."""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# What a kernel may declare, on every card.
SHARED_BYTES = 48 << 10
OPTIONS = (
    "-x c++ -std=c++20 -Og -shared -fPIC -w -fno-strict-aliasing -fno-exceptions -fno-gnu-unique -D__CUDA_ARCH__=900 "
    "-fsanitize=alignment -fsanitize-undefined-trap-on-error -Wl,-Bsymbolic"
)


def refuse(log):
    print(log)
    sys.exit(1)


def translate(source, driver, library):
    names = re.findall(r"^KERNEL void (\w+)\(.*$", source, re.MULTILINE)
    # The preprocessor may leave a kernel out.
    source = re.sub(r"^KERNEL void (\w+)\(", r"#define HAS_\1\n\g<0>", source, flags=re.MULTILINE)
    source += "".join(f"\n#ifdef HAS_{name}\nEXPORT({name})\n#endif" for name in set(names))
    header = Path(__file__).with_name("language.h")
    command = ["g++", *OPTIONS.split(), "-include", header, "-", "-o", library, "-L", driver, "-lcuda"]
    reply = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=False)
    if reply.returncode:
        refuse(reply.stderr)
    shared = Counter()
    symbols = subprocess.check_output(["objdump", "--syms", "--demangle", library], encoding="utf-8")
    for size, kernel in re.findall(r" block\t(\w+) +(\w+)::", symbols):
        shared[kernel] += int(size, 16)
    for kernel, size in shared.items():
        if size > SHARED_BYTES:
            refuse(f"{kernel} uses too much shared data: {size} bytes")
    return library.read_bytes()


with tempfile.TemporaryDirectory() as folder:
    image = translate(sys.stdin.read(), sys.argv[1], Path(folder) / "kernels.so")
sys.stdout.buffer.write(len(image).to_bytes(8, sys.byteorder) + image)
