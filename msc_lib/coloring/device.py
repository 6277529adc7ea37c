"""Where to train."""

import os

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
        raise MscError(f"device is 'cuda', but {_why_no_gpu()} Or set device to 'auto' or 'cpu'.")
    if wanted == "auto" and os.environ.get("MSC_GPUS", "0") != "0":
        raise MscError(
            f"This pod was given a GPU, but {_why_no_gpu()} MSC_POD_TRAIN_IMAGE names the pod's image. "
            "To train on the CPU, set MSC_POD_TRAIN_GPUS=0."
        )
    return torch.device("cpu")


def _why_no_gpu() -> str:
    if not torch.version.cuda:
        return f"torch {torch.__version__} was built without CUDA. Use a CUDA build."
    cause = "it sees no GPU"
    try:
        torch.cuda.init()  # unlike is_available, this reports the driver's error
    except RuntimeError as error:
        cause = str(error).partition(" Please ")[0].rstrip(".")
    if "too old" in cause or "insufficient" in cause:
        remedy = "Update the driver, or use a build of torch for an older CUDA."
    else:
        remedy = "Check that the driver's folder is on LD_LIBRARY_PATH (on GKE, /usr/local/nvidia/lib64)."
    return f"torch {torch.__version__} cannot start CUDA {torch.version.cuda}: {cause}. {remedy}"
