"""Where to train."""

import torch

from msc_lib.errors import MscError


def choose_device(wanted: str) -> torch.device:
    """Also sets torch up for these small networks, for the whole process."""
    # More threads made training 25 times slower on a busy machine, and made the weights depend on the core count.
    torch.set_num_threads(1)
    if wanted != "cpu" and torch.cuda.is_available():
        torch.backends.cudnn.allow_tf32 = False  # its low precision would make GPU and CPU results differ
        return torch.device("cuda")
    if wanted == "cuda":
        cause = "sees no GPU" if torch.version.cuda else "was built without CUDA"
        raise MscError(
            f"device is 'cuda', but torch {torch.__version__} {cause}. Train where there is a GPU and a CUDA build of "
            "torch, or set device to 'auto' or 'cpu'."
        )
    return torch.device("cpu")
