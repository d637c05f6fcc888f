"""The card's memory and launches. NumPy arrays go in and hits come out."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from triton import cdiv

from walshfit.search import gpu_kernel
from walshfit.search.gpu_levels import DEPTH, Levels
from walshfit.search.packing import HalfWords, Indices
from walshfit.search.ranking import Integers

DEVICE = "cuda"
CAPACITY = 2**20  # hits in the buffer
_BAND = 16  # patches of stems


def free_bytes() -> int:
    """What the card has free, with what PyTorch keeps for reuse."""
    return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()


def upload(array: NDArray[Any]) -> torch.Tensor:
    return torch.tensor(np.ascontiguousarray(array), device=DEVICE)


class Card:
    """One weighing of the outcome, and one block of columns expanded under it."""

    def __init__(self, packed: HalfWords, levels: Levels) -> None:
        self.packed, self.levels = packed.view(np.int32), levels
        self._rows, self._bounds, self._units = map(upload, (levels.rows, levels.bounds, levels.units))
        self._stem_bytes, self._column_bytes = upload(levels.stem_bytes), upload(levels.column_bytes)
        self._hits = torch.empty((CAPACITY, 3), dtype=torch.int64, device=DEVICE)
        self._block: range | None = None
        self._words = self._columns = torch.empty(0)

    def sift_plain(self, stems: Indices, firsts: Indices, block: range, limits: Integers) -> Integers | None:
        """The hits of stems × block whose coarse size reaches the stem's limit, or None if too many."""
        one_level = len(self.levels.units) == 1
        unit = self.levels.units[0] if one_level else 1
        if one_level:
            limits = np.clip(-(-limits // unit), 0, 2**31 - 1).astype(np.int32)
        hits = self._sift(gpu_kernel.sift_plain, stems, firsts, block, upload(limits))
        if hits is not None:
            hits[:, 2] *= unit
        return hits

    def sift_centred(
        self, parts: Indices, firsts: Indices, block: range, *, of_stems: NDArray[np.float32],
        of_columns: NDArray[np.float32], margin: float, limit: float,
    ) -> Integers | None:  # fmt: skip
        """The same for the centred score, in which a stem is a sum of `parts`."""
        numbers = upload(of_stems), upload(of_columns[block.start : block.stop])
        each = len(parts) // len(firsts)
        return self._sift(gpu_kernel.sift_centred, parts, firsts, block, *numbers, each, margin, limit)

    def _sift(self, kernel: Any, stems: Indices, firsts: Indices, block: range, *own: Any) -> Integers | None:
        if block != self._block:
            self._words = self._columns = torch.empty(0)  # the old block must go before the new one comes
            self._words = upload(self.packed[block.start : block.stop])
            self._columns = self._expand(self._words, np.arange(len(block))[:, None], self._column_bytes)
            self._block = block
        if len(block) == len(self.packed):
            expanded = self._expand(self._words, stems, self._stem_bytes)
        else:
            needed, places = np.unique(stems, return_inverse=True)
            places = np.where(stems < 0, -1, places.reshape(stems.shape))
            expanded = self._expand(upload(self.packed[needed]), places, self._stem_bytes)

        found = torch.zeros(1, dtype=torch.int64, device=DEVICE)
        options = gpu_kernel.launch_options(len(self._units) == 1 and len(stems) == len(firsts))
        patches = cdiv(len(firsts), options["HEIGHT"])
        kernel[min(patches, _BAND), cdiv(len(block), options["WIDTH"]), cdiv(patches, _BAND)](
            expanded, self._columns, upload((firsts - block.start).astype(np.int32)), self._bounds,
            self._units, self._hits, found, len(firsts), len(block), len(self._rows), len(self._units),
            CAPACITY, *own, **options,
        )  # fmt: skip
        count = int(found.item())
        if count > CAPACITY:
            return None
        hits = self._hits[:count].cpu().numpy()
        hits[:, 1] += block.start
        return hits

    def _expand(self, words: torch.Tensor, variables: Indices, weights: torch.Tensor) -> torch.Tensor:
        (count, length), places = variables.shape, len(self._rows)
        out = torch.empty((count, places), dtype=torch.int8, device=DEVICE)
        gpu_kernel.expand[(cdiv(count, gpu_kernel.LINES.value) * (places // DEPTH),)](
            out, words, upload(variables), self._rows, weights, count, length, words.shape[1], places
        )
        return out
