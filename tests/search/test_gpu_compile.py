"""The kernels compile for real cards, which needs none. A child does it, away from the interpreter."""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

SHARED_MEMORY = {
    80: 99 * 1024,
    90: 227 * 1024,
}  # for one block; 8.6 and 8.9 have the least of the first family
INTEGER_MMA = {80: r"mma\.sync\.aligned\.m16n8k32\S*\.s32\.s8\.s8", 90: r"wgmma\.mma_async\S*\.s32\.s8\.s8"}


def compile_kernels(capability):
    import triton
    from triton.backends.compiler import GPUTarget

    from walshfit.search import gpu_kernel

    kinds = {
        "*i8": "stems columns out weights",
        "*i32": "firsts packed",
        "*i64": "bounds units hits found variables rows limits",
        "*fp32": "stem_numbers column_numbers",
        "fp32": "margin limit",
        "constexpr": "ONE_PRODUCT HEIGHT WIDTH",
    }
    types = {name: kind for kind, names in kinds.items() for name in names.split()}
    variants = {
        "expand": (gpu_kernel.expand, {}, {}),
        "one level": (gpu_kernel.sift_plain, gpu_kernel.launch_options(True), {"limits": "*i32"}),
        "levels": (gpu_kernel.sift_plain, gpu_kernel.launch_options(False), {}),
        "centred pairs": (gpu_kernel.sift_centred, gpu_kernel.launch_options(True), {}),
        "centred triples": (gpu_kernel.sift_centred, gpu_kernel.launch_options(False), {}),
    }
    for label, (kernel, options, own) in variants.items():
        constants = {name: options.pop(name) for name in kernel.arg_names if name in options}
        signature = {name: (types | own).get(name, "i32") for name in kernel.arg_names}
        # A launch tells Triton the same: tensors are aligned, and the places are a multiple of 16.
        aligned = [k for k, (name, kind) in enumerate(signature.items()) if "*" in kind or name == "places"]
        hints = {(k,): [["tt.divisibility", 16]] for k in aligned}
        compiled = triton.compile(
            triton.compiler.ASTSource(kernel, signature, constants, hints),
            target=GPUTarget("cuda", capability, 32),
            options=options,
        )
        yield label, {"ptx": compiled.asm["ptx"], "shared": compiled.metadata.shared}


@pytest.mark.skipif(find_spec("triton") is None, reason="needs Triton")
@pytest.mark.parametrize("capability", INTEGER_MMA)
def test_kernels_use_integer_tensor_cores_and_fit_shared_memory(capability):
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    child = subprocess.run([sys.executable, __file__, str(capability)], env=environment, capture_output=True)
    assert child.returncode == 0, child.stderr.decode()
    kernels = json.loads(child.stdout)
    assert kernels.pop("expand")["shared"] <= SHARED_MEMORY[capability]
    assert len(kernels) == 4
    for label, kernel in kernels.items():
        assert re.search(INTEGER_MMA[capability], kernel["ptx"]), label
        assert "cp.async" in kernel["ptx"], f"{label} does not load ahead"
        assert kernel["shared"] <= SHARED_MEMORY[capability], label


if __name__ == "__main__":
    print(json.dumps(dict(compile_kernels(int(sys.argv[1])))))
