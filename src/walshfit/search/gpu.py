"""The way in to the scan on a CUDA card. PyTorch and Triton are imported only once one is asked for."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from walshfit.search.job import Job, Runner
from walshfit.search.simd import usable_paths

_OLDEST_CAPABILITY = (8, 0)  # Triton's own floor


def require_cuda() -> None:
    """Raise ValueError, with the remedy, unless the scan can run on the current CUDA device."""
    if missing := [name for name in ("torch", "triton") if find_spec(name) is None]:
        raise ValueError(
            f"device='cuda' needs {' and '.join(missing)}. "
            "On Linux, install the gpu extra: pip install 'walshfit[gpu]'. Otherwise use device='cpu'."
        )
    import torch

    if torch.version.cuda is None:
        raise ValueError(
            f"device='cuda' needs a CUDA build of PyTorch, and {torch.__version__} is not one. "
            "Install one, or use device='cpu'."
        )
    if not torch.cuda.is_available():
        raise ValueError(
            "device='cuda' found no CUDA card. "
            "Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use device='cpu'."
        )
    if torch.cuda.get_device_capability() < _OLDEST_CAPABILITY:
        raise ValueError(
            "device='cuda' needs compute capability 8.0 (Ampere) or later, and "
            f"{torch.cuda.get_device_name()} is older. Use device='cpu'."
        )


def cuda_runner(job: Job) -> Runner:
    from walshfit.search.gpu_runner import scan_on_card

    # The host only rescores, so one lane spares it a copy of the columns in panels.
    scanner = job.scanner(replace(usable_paths()[0], lanes=1))
    return partial(scan_on_card, job, scanner.data, scanner.new_workspace)
